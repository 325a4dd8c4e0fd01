import pytest

from nodespec import cli, library
from nodespec.in_cluster import watching
from support.cluster.kinds import JOB
from support.run import hooks
from support.run.selection import select
from tests.engine.specification import scenarios
from tests.standin.builders import api_server, node


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(watching, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(hooks, "SIGNALS", ())
    server = api_server(node("a"), node("b"), node("c", disposable=True))
    server.kinds.add(JOB)
    return server


@pytest.fixture
def command():
    """Returns the arguments, behave's configuration and the selection of a `nodespec run --in-cluster`."""
    scenarios()  # This loads the steps.

    def parse(*words):
        args = cli.parse(["run", "--in-cluster", *words])
        config = library.configure(args.behave_arguments)
        config.rerun_command = ["nodespec", "run"]
        return args, config, select(config, library.read_features(config))

    return parse
