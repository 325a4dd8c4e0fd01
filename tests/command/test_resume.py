"""`nodespec run --resume`."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.command import bare_cluster
from tests.command.bare_cluster import cluster, ran, report  # noqa: F401
from tests.standin.builders import node

FEATURE = """\
Feature: F
  Scenario: First
    Then it is noted as first
    And 2 is odd
  Scenario: Second
    Then it waits the first time
  Scenario: Third
    Then it is noted as third
"""
STEPS = """\
import os
import time
from pathlib import Path

from support import progress
from support.vocabulary import then


@then("it is noted as {word}")
def noted(context, word):
    with open("noted", "a") as file:
        print(word, context.world.target.name, file=file)


@then("it waits the first time")
def waits(context):
    if not Path("waited").exists():
        Path("waited").touch()
        parent = os.getppid()
        progress.say("now waiting")
        while os.getppid() == parent:  # A worker outlives a coordinator that is killed.
            time.sleep(0.05)
"""
ALL = [("First", "failed"), ("Second", "passed"), ("Third", "passed")]


@pytest.fixture
def waiting(tmp_path, environment, team, cluster):  # noqa: F811
    (team / "own.feature").write_text(FEATURE)
    (team / "steps/more.py").write_text(STEPS)

    @contextmanager
    def waiting(*arguments, then=signal.SIGINT):
        words = [sys.executable, "-m", "nodespec", "run", "mine", *arguments]
        with subprocess.Popen(
            words, cwd=tmp_path, env=environment, text=True, process_group=0, stdout=subprocess.PIPE
        ) as run:
            assert any("now waiting" in line for line in run.stdout)
            try:
                yield
            finally:
                os.killpg(run.pid, then)
                run.stdout.read()

    return waiting


def noted(folder):
    return (folder / "noted").read_text().splitlines()


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("arguments", [[], ["--jobs=2"]])
def test_it_runs_only_what_is_left_and_keeps_a_failure(waiting, nodespec, tmp_path, arguments, end):
    with waiting(*arguments, then=end):
        pass
    with next(tmp_path.glob("reports/journals/*")).open("a") as journal:
        journal.write('{"result": {"id": "half a li')
    assert nodespec("run", "mine", *arguments, "--resume").returncode == 1
    assert (ran(tmp_path), noted(tmp_path), report(tmp_path)["problems"]) == (ALL, ["first one", "third one"], [])
    assert report(tmp_path)["scenarios"][0]["notes"][0].startswith("Resumed: this is from run")
    assert not list(tmp_path.glob("reports/journals/*"))
    asked = report(tmp_path)["provenance"]
    assert [each["operator"]["user"] for each in (*asked["resumed"], asked)] == ["user-0", "user-1"]


def test_each_node_goes_on_where_it_was(waiting, nodespec, tmp_path, monkeypatch):
    monkeypatch.setattr(bare_cluster, "NODES", [node("one"), node("two")])
    with waiting("--each-node", "--jobs=1"):
        pass
    nodespec("run", "mine", "--each-node", "--jobs=1", "--resume")
    assert noted(tmp_path) == ["first one", "third one", "first two", "third two"]
    assert ran(tmp_path) == [each for each in ALL for _ in range(2)]


def test_it_is_refused_while_the_run_lives_and_after_any_change(waiting, nodespec, team, monkeypatch):
    def refusal(*arguments):
        done = nodespec("run", "mine", "--resume", *arguments)
        assert done.returncode == 2
        return done.stderr

    with waiting():
        assert "is still going" in refusal()
    assert "no unfinished run with this selection" in refusal("-Das_is=yes")
    with monkeypatch.context() as upgrade:
        upgrade.setattr(bare_cluster, "NODES", [node("one", kernelVersion="6.12.0")])
        assert "a change in the given nodes" in refusal()
    (team / "steps/more.py").write_text(STEPS + "# Changed.\n")
    assert "a change in your features, steps or manifests" in refusal()


@pytest.mark.parametrize(("expires", "turns"), [("2999-01-31", 1), ("2020-01-31", 2)])
def test_a_failure_whose_waiver_has_expired_since_runs_again(waiting, nodespec, tmp_path, expires, turns):
    (tmp_path / "waivers.yaml").write_text("- {id: 'own: First', reason: It is known, expires: 2999-01-31}\n")
    with waiting("-Dwaivers=waivers.yaml"):
        pass
    journal = next(tmp_path.glob("reports/journals/*"))
    journal.write_text(journal.read_text().replace("2999-01-31", expires))
    nodespec("run", "mine", "-Dwaivers=waivers.yaml", "--resume")
    assert noted(tmp_path).count("first one") == turns
