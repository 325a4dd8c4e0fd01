"""A node's cell says `passed` only if that node came through the whole scenario."""

import pytest
from hamcrest import assert_that

from support.engine.executor import Executor
from support.engine.scenario import Scenario, Step
from support.errors import DoesNotApply, NotRun, SuiteError
from support.matchers.base import Expectation
from support.report import sheet
from tests.pools.test_verdicts import NODES, failing_on, raising_on, report_of
from tests.report.builders import fleet, node, report, result
from tests.standin import builders

LOOKS_AGAIN = Step("When", "it starts", lambda world: world.look_again(lambda: None))


def row(run):
    return [column.cells[0] for column in sheet.sheet_of(run).columns]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([failing_on()], ["passed", "passed", "passed"]),
        ([failing_on(), failing_on("b")], ["passed", "failed", "passed"]),
        ([failing_on("b"), failing_on()], ["undecided", "failed", "undecided"]),
        ([LOOKS_AGAIN, failing_on("b")], ["undecided", "failed", "undecided"]),
        ([raising_on("a", DoesNotApply("no card")), failing_on("b")], ["undecided", "failed", "passed"]),
        ([raising_on("a", DoesNotApply("no card"))], ["not applicable", "passed", "passed"]),
        ([raising_on("a", NotRun("no room"))], ["not judged", "passed", "passed"]),
        ([raising_on("b", SuiteError("no answer"))], ["undecided", "error", "undecided"]),
    ],
)
def test_one_result_for_several_nodes(steps, expected):
    assert row(report_of(*steps)) == expected


def test_a_node_that_is_not_ready_is_not_judged():
    run = report_of(failing_on(), nodes=(builders.node("a"), builders.node("b", ready=False)))
    assert row(run) == ["passed", "not judged"]


def test_a_node_on_which_an_audit_examined_nothing_has_not_passed():
    def audit(world):
        world.candidates = everyone
        assert_that(None, Expectation("no offender", lambda _: [], examined=lambda _: ["du/phy on b"]))

    executor, everyone = Executor(builders.run_on(builders.api_server(*NODES))), []
    note = Step("Then", "all are noted", lambda world: everyone.extend(world.candidates), failing_on().needs)
    executor.execute(Scenario("OWN-02", "All", [note]))
    executor.execute(Scenario("OWN-01", "Audit", [Step("Then", "it is audited", audit)]))
    assert row(executor.report()) == ["not applicable", "passed", "not applicable"]


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        (result(node="b"), ["ran elsewhere", "passed", "not judged"]),
        (result(node=None), ["ran elsewhere", "ran elsewhere", "not judged"]),
        (result("not-run"), ["not run"] * 3),
    ],
)
def test_a_pass_says_nothing_of_other_nodes(only, expected):
    assert row(report(only, nodes=[node("a"), node("b")], unjudged={"c": "is cordoned"})) == expected


def test_many_nodes_share_columns_and_the_worst_come_first():
    found = sheet.sheet_of(fleet(*["passed"] * 198, "error", "failed"))
    assert [(len(each.nodes), *each.cells) for each in found.columns] == [(1, "failed"), (1, "error"), (198, "passed")]
    assert found.bulk is found.columns[-1]


def test_one_column_has_the_worst_of_all_that_have_no_room(monkeypatch):
    monkeypatch.setattr(sheet, "MOST_COLUMNS", 3)
    columns = sheet.sheet_of(fleet(*["passed"] * 20, "not-run", "error", "failed")).columns
    found = [(len(each.nodes), *each.cells, each.is_rest) for each in columns]
    assert found == [(1, "failed", False), (2, "error", True), (20, "passed", False)]
