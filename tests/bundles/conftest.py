import json
import signal

import pytest

from nodespec import cli
from support.run.hooks import SIGNALS
from tests.command.conftest import environment, nodespec  # noqa: F401
from tests.engine.specification import scenarios


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command that needs no behave in this process, and returns its exit code and all that it has printed."""
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    scenarios()  # behave knows a step by its path from the working folder, and would later find it defined twice.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "none"))
    monkeypatch.delenv("NODESPEC_SETTINGS", raising=False)
    monkeypatch.setattr(cli.progress, "outlive_readers", lambda: None)
    monkeypatch.setattr(cli.progress, "say", print)
    monkeypatch.setattr(cli.progress, "complain", print)

    def run(*arguments):
        code = cli.main(list(map(str, arguments)))
        return code, capsys.readouterr().out

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def show(command):
    """Returns the view of a bundle's one node."""

    def view_of(bundle, *arguments):
        code, said = command("show", "--from", bundle, "-o", "json", *arguments)
        (view,) = json.loads(said[said.index("{") :])["nodes"]
        assert code == bool(view["unread"])
        return view

    return view_of


@pytest.fixture
def judge(nodespec, tmp_path):  # noqa: F811
    """Runs scenarios on a bundle, and returns the exit code and each result by its id and case."""

    def run(bundle, *arguments):
        done = nodespec("run", "--from", bundle, *arguments)
        assert done.returncode < 2, done.stdout + done.stderr
        report = json.loads((tmp_path / "reports/report.json").read_text())
        assert report["problems"] == []
        return done.returncode, {f"{each['id']}/{each['case']}": each for each in report["scenarios"]}

    return run
