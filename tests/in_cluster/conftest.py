import pytest

from nodespec import behave_loader, cli
from nodespec.in_cluster import job_watcher
from support.kube.kinds import JOB
from support.run import hooks
from support.run.selection import select
from support.workloads.manifest.contents import read_manifest
from tests.engine.specification import scenarios
from tests.standin.builders import api_server, node

OWN = 'Feature: F\n Scenario: S\n  When the workload in "../pods/du.yaml" runs\n  Then that pod runs\n'
POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: du}\nspec: {containers: [{name: a, image: b}]}\n"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(job_watcher, "PAUSE_SECONDS", 0)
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
        config = behave_loader.configure(args.behave_arguments)
        return args, config, select(config, behave_loader.read_features(config))

    return parse


@pytest.fixture
def team(tmp_path, monkeypatch):
    texts = {"own/own.feature": OWN, "pods/du.yaml": POD, "own/kubeconfig": "secret", "own/steps/own.py": ""}
    for name, text in (texts | {"waivers.yaml": "[]"}).items():
        (tmp_path / "team" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "team" / name).write_text(text)
    monkeypatch.chdir(tmp_path / "team")
    read_manifest.cache_clear()  # It knows a file by its relative path.
    return tmp_path / "team"
