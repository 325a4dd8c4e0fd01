"""A session, given scenarios that behave has parsed and whose steps the test marks as run."""

import pytest
from behave.model_type import Status
from behave.parser import parse_feature

from support.cluster.api import ApiError
from support.cluster.leases import RUN_LABEL
from support.errors import BadInput, SuiteError
from support.kube.kinds import CONFIG_MAP, NODE, PRIORITY_CLASS
from support.run.session import Session
from tests.engine.specification import scenarios
from tests.standin.builders import STOCK_KUBELET, api_server, node, run_on

HARMLESS = "Given a kubelet with the static CPU policy"


@pytest.fixture
def server():
    scenarios()  # This loads the steps.
    return api_server(node("a"), node("b"), node("big", cpus=64))


def play(session, given=HARMLESS, error=None, action=lambda world: None):
    """Takes a scenario of one step through the session. The step does `action`, and then raises `error`."""
    (scenario,) = parse_feature(f"Feature: F\n@OWN-01\nScenario: S\n{given}", filename="own.feature").scenarios
    world = session.begin(scenario)
    if not world.not_run:
        action(world)
        (step,) = scenario.all_steps
        step.exception = error
        step.status = (
            Status.passed if not error else Status.failed if isinstance(error, AssertionError) else Status.error
        )
    return session.end(scenario)


def make_something(world):
    world.create(CONFIG_MAP.manifest("made"))


def test_a_scenario_that_passes_is_recorded_with_its_node_and_loses_its_objects(server):
    session = Session(run_on(server))
    result = play(session, action=make_something)
    assert (result.id, result.outcome, result.node, result.kubelet["CPU policy"]) == ("OWN-01", "passed", "a", "static")
    assert server.all(CONFIG_MAP) == []
    assert (session.results, session.stopped) == ([result], None)


def test_a_scenario_that_fits_nowhere_is_not_run_and_tests_no_node(server):
    server.kubelets = dict.fromkeys(server.kubelets, STOCK_KUBELET)
    session = Session(run_on(server))
    result = play(session)
    assert (result.outcome, result.node, session.tested) == ("not-run", None, set())
    assert "is not disposable" in result.reason
    session.clean_up()
    assert server.writes == []


@pytest.mark.parametrize(
    ("error", "outcome", "reason", "stopped"),
    [
        (AssertionError("Expected: 2 CPUs"), "failed", "Expected: 2 CPUs", None),
        (SuiteError("cannot exec"), "error", "cannot exec", None),
        (KeyError("name"), "error", "KeyError: 'name'", None),
        (BadInput("cannot pull"), "error", "cannot pull", "the run stopped at bad input"),
        (ApiError(0, "no answer"), "error", "no answer", "the API server had stopped answering"),
        (KeyboardInterrupt(), "error", "the run was interrupted", "the run was interrupted"),
    ],
)
def test_what_a_step_raises_decides_the_outcome_and_whether_the_run_goes_on(server, error, outcome, reason, stopped):
    session = Session(run_on(server))
    result = play(session, error=error)
    assert (result.outcome, result.reason, session.stopped) == (outcome, reason, stopped)


def test_a_failure_keeps_the_objects_as_evidence_before_they_go(server):
    result = play(Session(run_on(server)), error=AssertionError("no"), action=make_something)
    assert "name: made" in result.evidence["configmap-made.yaml"]
    assert server.all(CONFIG_MAP) == []


def test_a_failure_on_a_node_that_has_died_is_an_error_and_the_next_scenario_goes_elsewhere(server):
    session = Session(run_on(server))
    result = play(session, error=AssertionError("no CPUs"), action=lambda world: server.kubelets.pop("a"))
    assert result.outcome == "error"
    assert result.reason.startswith("a has a kubelet that does not answer")
    assert result.reason.endswith("Before that: no CPUs")
    assert play(session).node == "b"
    session.clean_up()
    assert any("stays until that node is back" in problem for problem in session.report().problems)
    assert server.all(PRIORITY_CLASS)


def test_keep_failed_stops_the_run_and_removes_nothing(server):
    session = Session(run_on(server, keep_failed=True))
    play(session, error=AssertionError("no"), action=make_something)
    session.clean_up()
    assert session.stopped == "keep_failed stopped the run at OWN-01"
    assert {obj["kind"] for obj in server.all(labels=RUN_LABEL)} == {"ConfigMap", "Namespace", "PriorityClass"}


def test_the_clean_up_leaves_the_cluster_as_it_was(server):
    before = server.all()
    session = Session(run_on(server))
    play(session, action=lambda world: world.workspace.create(CONFIG_MAP.manifest("for-the-run")))
    session.clean_up()
    assert server.all() == before
    assert session.report().problems == []


def test_what_cannot_be_removed_is_a_problem_of_the_report(server):
    session = Session(run_on(server, namespace="default"))
    server.forbid(CONFIG_MAP, verbs=["delete"])
    assert play(session, action=make_something).outcome == "passed"
    session.clean_up()
    after_scenario, after_run = session.report().problems
    assert after_scenario.startswith("cleaning up after OWN-01 case 1: configmaps is forbidden")
    assert after_run.endswith("Run `nodespec clean` to try again")


def test_the_report_has_the_nodes_that_were_used_and_the_kinds_that_were_not(server):
    session = Session(run_on(server))
    play(session)
    report = session.report()
    assert (report.context, [each.name for each in report.nodes]) == ("stand-in", ["a"])
    assert [kind.example for kind in session.untested()] == ["big"]
    server.forbid(NODE)
    assert [kind.example for kind in session.untested()] == ["big"]
