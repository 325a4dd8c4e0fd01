"""The whole loop, against a toy kubelet with and without a bug."""

import itertools
import json
from contextlib import nullcontext

import pytest
from behave.parser import parse_feature

from nodespec.explorer.discovery import Discovery, Exploration, node_traits
from nodespec.explorer.explorer import Explorer
from nodespec.explorer.failure import Failure, Symptom
from nodespec.explorer.output import save
from nodespec.explorer.search import Search
from nodespec.explorer.trial import APP, INIT, SIDECAR, Configuration, Row, Start, Trial
from support.catalog import known_faults
from support.engine.executor import Executor
from support.engine.known_faults import OWN_BUILD
from support.engine.scenario import Scenario
from support.kube.kinds import POD
from support.report.model import FindingRecord
from support.vocabulary import bound
from tests.cpu.machines import HYBRID, LAB
from tests.explorer.toy import Toy
from tests.standin.builders import run_on


@pytest.fixture
def explore(monkeypatch, tmp_path):
    """Explores until it has been asked for the time so often. Then the time is up, or Ctrl-C is pressed."""
    runs = []

    def explore(bug, seed=1, faults=(), asked=160, labels=None, interrupted=False):
        toy, report = Toy(monkeypatch, bug, labels), Exploration(seed=seed)
        runs.append(run_on(toy.server))
        executor, times = Executor(runs[-1]), itertools.count()
        search = Search(report, faults, lambda: save(report, tmp_path))

        def has_time():
            if (up := next(times) >= asked) and interrupted:
                raise KeyboardInterrupt
            return not up

        with pytest.raises(KeyboardInterrupt) if interrupted else nullcontext():
            Explorer(search, executor, has_time).explore()
        assert toy.server.all(POD) == []
        return report, executor

    yield explore
    for run in runs:
        run.workspace.leases.release()


def test_a_kubelet_without_a_bug_raises_no_alarm(explore):
    report, _ = explore(None)
    assert report.operations > 30
    assert (report.found, report.unconfirmed, report.problems, report.not_run) == ([], [], [], {})
    assert report.exit_code == 0


def test_a_wrong_refusal_is_found_once_and_shrunk_to_one_pod(explore, tmp_path):
    report, executor = explore("sidecar")
    (found,) = report.found
    assert [step for step in found.steps if not step.startswith("Given")][1:] == ["Then the pod runs if it fits"]
    assert "sidecar" in found.traits and "init container" not in found.traits
    assert found.duplicates and not found.known and report.exit_code == 1
    (scenario,) = parse_feature((tmp_path / "found" / f"{found.name}.feature").read_text()).scenarios
    result = executor.execute(Scenario("again", "", [bound(each) for each in scenario.steps]))
    assert (result.outcome, result.steps[-1].status) == ("failed", "failed")
    assert "there is room for" in (tmp_path / "found" / f"{found.name}.md").read_text()
    assert json.loads((tmp_path / "explore.json").read_text())["found"][0]["operations"] == found.operations


@pytest.mark.parametrize(("faults", "code"), [(known_faults(), 0), ([], 1)], ids=["listed", "hidden"])
def test_a_known_fault_is_found_whether_or_not_it_is_listed(explore, faults, code):
    report, _ = explore("leak", faults=faults)
    (found,) = report.found
    assert "which no running container holds and an init container had" in found.message
    assert ["112228" in each for each in found.known] == [True] * bool(faults)
    assert report.exit_code == code


def test_what_only_the_checkpoint_shows_is_no_finding(explore):
    report, _ = explore("lie")
    assert report.found == []
    assert report.unconfirmed[0].endswith("With running pods: it passed")


def test_a_kubelet_that_never_decides_is_a_finding(explore):
    report, _ = explore("hang")
    (found,) = report.found
    assert "kubelet-hangs" in found.title
    assert report.problems == []


def test_a_new_symptom_is_confirmed_before_the_next_trial(explore):
    report, _ = explore("sidecar", asked=11)
    assert (report.trials, len(report.found)) == (1, 1)


def test_a_failure_that_the_end_cuts_short_is_listed(explore):
    report, _ = explore("sidecar", asked=5)
    assert report.found == []
    assert "ended before it was tried again" in report.unconfirmed[0]


def test_a_hang_is_confirmed_although_the_time_is_up(explore):
    report, _ = explore("hang", asked=3)
    (found,) = report.found
    assert "kubelet-hangs" in found.title
    assert (report.trials, report.problems, report.exit_code) == (1, [], 1)


def test_a_hang_that_ctrl_c_cuts_short_is_no_success(explore):
    report, _ = explore("hang", asked=3, interrupted=True)
    assert (report.found, report.exit_code) == ([], 2)
    assert "kubelet-hangs" in report.problems[0] and "ended before it was tried again" in report.problems[0]


def test_an_exploration_that_did_nothing_is_no_success(explore):
    assert explore(None, asked=0)[0].exit_code == 2


def test_no_fault_of_somebodys_own_build_is_known(explore):
    (found,) = explore("leak", faults=known_faults(), labels={OWN_BUILD: "true"})[0].found
    assert found.known == []


def explanations(kind, *traits):
    found = Discovery(name="", title="", steps=[], traits=traits, message="", operations=1, seconds=0)
    found.findings, found.releases = [FindingRecord(kind=kind, text="")], {"kubelet": "v1.34.3"}
    return [each.behaviour for each in found.explained_by(known_faults())]


@pytest.mark.parametrize(("kind", "fault"), [("pinned-overlap", "CPU-39"), ("split-core", "CPU-40")])
def test_a_fault_of_uneven_cores_excuses_nothing_on_even_ones(kind, fault):
    assert explanations(kind, "full-pcpus-only", *node_traits(LAB, frozenset({0}))) == []
    assert explanations(kind, "full-pcpus-only", *node_traits(HYBRID, frozenset({0}))) == [fault]


@pytest.mark.parametrize(("reserved", "faults"), [({0}, ["CPU-41"]), ({0, 2}, ["CPU-41"]), ({0, 1}, []), ((), [])])
def test_a_fault_of_partly_reserved_cores_excuses_nothing_beside_whole_ones(reserved, faults):
    settings = "full-pcpus-only", "best-effort", "static memory manager"
    assert explanations("split-core", *settings, *node_traits(LAB, frozenset(reserved))) == faults


def test_a_simpler_finding_takes_the_place_of_its_duplicate():
    def failure(*kinds):
        trial = Trial(Configuration(), (Start("guaranteed", tuple(Row(kind, kind, 1) for kind in kinds)),))
        return Failure(trial, (), Symptom("a step", frozenset({"a kind"}), "", ""), running=True)

    def discovery(name, operations):
        return Discovery(name=name, title=name, steps=[], traits=[], message="", operations=operations, seconds=0)

    search = Search(Exploration(seed=1), (), bool)
    search.add(failure(SIDECAR, INIT, APP), discovery("first", 10))
    assert not search.is_duplicate(failure(INIT, APP))
    search.add(failure(INIT, APP), discovery("simpler", 20))
    assert [(it.name, it.title, it.operations, it.duplicates) for it in search.report.found] == [
        ("first", "simpler", 10, 1)
    ]
