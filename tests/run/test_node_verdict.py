"""What a report says of each node alone."""

from datetime import date

import pytest

from support.engine.needs import EVERY_NODE, Audit, EachGivenNode, Nodes
from support.engine.waivers import Waiver
from support.errors import AT_FAILURE, INTERRUPTED
from support.report.merging import UNREACHED
from support.report.model import FindingRecord, StepRecord, WaiverRecord
from support.report.spool import Spool
from support.run.node_verdict import NodeVerdicts
from tests.report.builders import report, result

WAIVER = WaiverRecord(reason="Known", expires=date(2999, 1, 1), location="waivers.yaml:1")
FACT, WORKLOAD, AUDIT = [EachGivenNode(), Audit()], [EachGivenNode()], [EVERY_NODE, Audit()]
BOTH = {"node": "one", "ran_on": ["one", "two"]}


def steps(*statuses):
    return [StepRecord(keyword="Then", text="it holds", status=status) for status in statuses]


def verdicts(*results, needs=(), strict=False, waivers=(), **fields):
    spool, whole = Spool(), report(**fields)
    whole.scenarios = list(map(spool.result, results))
    selection = {each.location: needs if each.location != "first" else () for each in results}
    judged = NodeVerdicts(whole, selection, {"one": {"old": "yes"}, "two": {}}, waivers, strict)
    return judged.of("one").word, judged.of("two").word


def after_a_pass(*results, **options):
    """Each node has passed another scenario by itself."""
    return verdicts(*(result(node=name, location="first") for name in ("one", "two")), *results, **options)


@pytest.mark.parametrize(
    ("outcome", "fields", "lenient", "strict"),
    [
        ("failed", {}, "failed", "failed"),
        ("failed", {"waivers": [WAIVER]}, "passed", "passed"),
        ("failed", {"waivers": [WAIVER], "unjudged": {"one": "could not go on"}}, "unproven", "unproven"),
        ("error", {}, "unproven", "unproven"),
        ("known-fault", {}, "passed", "unproven"),
        ("known-fault", {"own": True}, "unproven", "unproven"),
        ("not-run", {}, "passed", "unproven"),
        ("not-run", {"own": True}, "unproven", "unproven"),
        ("not-run", {"applies": False}, "passed", "passed"),
        ("not-run", {"applies": False, "own": True}, "unproven", "unproven"),
        ("not-run", {"unjudged": {"one": "is not Ready"}}, "unproven", "unproven"),
        ("not-run", {"reason": UNREACHED}, "open", "open"),
        ("not-run", {"reason": AT_FAILURE.format("CPU-03")}, "open", "open"),
    ],
)
def test_a_nodes_own_result_decides_for_it_and_for_no_other(outcome, fields, lenient, strict):
    results = result(outcome, node="one", **fields), result(node="two", own=fields.get("own", False))
    assert after_a_pass(*results) == (lenient, "passed")
    assert after_a_pass(*results, strict=True) == (strict, "passed")


@pytest.mark.parametrize("outcome", ["not-run", "known-fault"])
def test_a_node_on_which_nothing_has_passed_does_not_pass(outcome):
    assert verdicts(result(outcome, node="one"), result(node="two")) == ("unproven", "passed")


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (INTERRUPTED, ("open", "open")),
        ("the run's leases or CRDs are left", ("open", "open")),
        ("the kubelet of two is still changed", ("passed", "open")),
        ("the kubelet of two-b is still changed", ("open", "open")),
    ],
)
def test_a_problem_holds_back_the_nodes_that_it_names_or_else_all(problem, words):
    assert after_a_pass(problems=[problem]) == words


def test_a_failure_counts_in_a_run_that_was_interrupted():
    assert verdicts(result("failed", node="one"), result(node="two"), problems=[INTERRUPTED]) == ("failed", "open")


def test_a_stop_counts_for_the_nodes_that_it_cut_short_though_it_names_another():
    why = "keep_failed stopped the run at one"
    assert after_a_pass(result(node="one"), result("not-run", node="two", reason=why), problems=[why])[1] == "open"


ON_ONE = {"findings": [FindingRecord(kind="other", text="wrong", node="one")], "steps": steps("passed", "failed")}
EACH_ON_ONE = BOTH | {"own": True, "failed_on": ["one"], "steps": steps("failed")}


@pytest.mark.parametrize(
    ("needs", "outcome", "fields", "words"),
    [
        ((), "passed", {"node": "one"}, ("passed", "open")),
        ((), "failed", {"node": "one"}, ("failed", "open")),
        ((), "not-run", {}, ("open", "open")),
        ((), "not-run", {"applies": False}, ("passed", "passed")),
        ([Nodes(2, 2)], "not-run", {}, ("passed", "passed")),
        ([Nodes(2, 2)], "passed", BOTH | {"own": True}, ("passed", "passed")),
        ([Nodes(2, 2)], "failed", BOTH, ("open", "open")),
        (FACT, "passed", BOTH | {"own": True, "passed_on": ["one", "two"]}, ("passed", "passed")),
        (FACT, "passed", {"node": "one", "own": True}, ("passed", "unproven")),
        (FACT, "passed", BOTH | {"own": True, "passed_on": ["one"]}, ("passed", "unproven")),
        (FACT, "failed", EACH_ON_ONE | {"passed_on": ["two"]}, ("failed", "passed")),
        (FACT, "failed", EACH_ON_ONE, ("failed", "open")),
        (FACT, "not-run", {"own": True, "passed_on": ["one"], "unjudged": {"two": "is away"}}, ("passed", "unproven")),
        (FACT, "failed", EACH_ON_ONE | {"unjudged": {"two": "could not go on"}}, ("failed", "unproven")),
        (FACT, "error", BOTH, ("open", "open")),
        (WORKLOAD, "failed", EACH_ON_ONE, ("failed", "open")),
        (WORKLOAD, "failed", EACH_ON_ONE | {"waivers": [WAIVER], "passed_on": ["two"]}, ("passed", "passed")),
        (AUDIT, "failed", BOTH | ON_ONE, ("failed", "open")),
        (AUDIT, "known-fault", BOTH | ON_ONE, ("passed", "open")),
        (AUDIT, "passed", {"node": "one"}, ("passed", "passed")),
        (AUDIT, "passed", {"node": "one", "unjudged": {"two": "is not Ready"}}, ("passed", "unproven")),
        (AUDIT, "not-run", {"steps": steps("skipped", "skipped")}, ("passed", "passed")),
        (AUDIT, "not-run", {"steps": steps("passed", "skipped")}, ("open", "open")),
        (AUDIT, "not-run", {"steps": steps("skipped"), "reason": UNREACHED}, ("open", "open")),
    ],
)
def test_one_result_for_several_nodes_counts_only_where_it_is_complete(needs, outcome, fields, words):
    assert after_a_pass(result(outcome, **fields), needs=needs) == words


def test_an_audit_of_several_nodes_passes_only_those_on_which_it_has_examined_something():
    assert verdicts(result(**BOTH), needs=AUDIT) == ("unproven", "unproven")
    assert verdicts(result(**BOTH, passed_on=["one"]), needs=AUDIT) == ("passed", "unproven")
    assert verdicts(result(**BOTH, passed_on=["one", "two"]), needs=AUDIT) == ("passed", "passed")


def test_another_nodes_failure_does_not_undo_a_waiver():
    waiver = Waiver("CPU-01", None, None, "old=yes", WAIVER)
    failed = result("failed", **EACH_ON_ONE | {"failed_on": ["one", "two"]})
    assert verdicts(failed, needs=FACT, waivers=[waiver]) == ("open", "failed")
