"""as_is, waivers, and scenarios that are for each given node."""

import re
from datetime import UTC, datetime

import pytest
from hamcrest import assert_that

from support.engine.executor import Executor
from support.engine.needs import BUNDLED, EachGivenNode
from support.engine.scenario import Scenario, Step
from support.engine.waivers import idle_waivers, read_waivers, waive
from support.errors import BadInput, DoesNotApply, NotRun
from support.matchers.base import Expectation, Finding
from support.report.junit import render_junit
from support.report.model import Report, Result
from support.report.page import render_html
from support.report.terminal import print_verdict
from support.run.selection import planned_needs
from tests.cpu.machines import LAB
from tests.engine.specification import scenarios
from tests.standin.builders import STOCK_KUBELET, api_server, node, run_on
from tests.standin.inspector import SYSTEM, sysfs

WAIVER = "- id: OWN-01\n  reason: A new card is on order\n  expires: 2999-01-31\n"
NODES = (node("a", labels={"rack": "old"}), node("b"), node("c"))


def failing_on(*names):
    matcher = Expectation("a good node", lambda name: [Finding("bad", f"{name} is bad")] * (name in names))
    return Step("Then", "it is good", lambda world: assert_that(world.target.name, matcher), [EachGivenNode()])


def report_of(*steps, nodes=NODES, **settings):
    executor = Executor(run_on(api_server(*nodes), **settings))
    executor.execute(Scenario("OWN-01", "Own", steps))
    executor.execute(Scenario("OWN-02", "Other", [Step("Then", "all is well", lambda world: None)]))
    return executor.report()


def test_a_step_for_each_node_names_every_node_on_which_it_fails():
    result = report_of(failing_on("a", "c")).scenarios[0]
    assert (result.outcome, result.failed_on) == ("failed", ["a", "c"])
    assert [(each.node, each.text) for each in result.findings] == [("a", "a is bad"), ("c", "c is bad")]
    assert "On a:" in result.reason and "On c:" in result.reason


def test_it_does_not_pass_while_a_given_node_is_left_out():
    report = report_of(failing_on(), nodes=(node("a"), node("b", ready=False)))
    assert (report.scenarios[0].outcome, report.verdict) == ("not-run", "partial")
    assert report.scenarios[0].reason.endswith("passed on a, but b is not Ready")


def test_as_is_changes_no_kubelet_and_excuses_only_a_bundled_scenario(inspectors):
    needs = planned_needs(scenarios()["CPU-03/1"])
    run = run_on(api_server(node("a", disposable=True), kubelet=STOCK_KUBELET), as_is=True)
    with pytest.raises(DoesNotApply, match="a is judged as it is, and its kubelet would need CPU policy static"):
        run.place(needs)
    with pytest.raises(NotRun) as own:
        run.place([need for need in needs if need is not BUNDLED])
    assert not isinstance(own.value, DoesNotApply)


@pytest.mark.parametrize(("as_is", "applies"), [(True, False), (False, True)])
def test_as_is_excuses_missing_hardware(inspectors, as_is, applies):
    siblings = {f"{SYSTEM}/cpu/cpu{cpu}/topology/thread_siblings_list": cpu for cpu in LAB.online}
    inspectors.machines["a"] = sysfs(LAB) | siblings
    smt = [need for need in planned_needs(scenarios()["CPU-10/1"]) if need is BUNDLED or "multithreading" in str(need)]
    with pytest.raises(NotRun, match="lacks simultaneous multithreading") as reason:
        run_on(api_server(node("a")), as_is=as_is).place(smt)
    assert isinstance(reason.value, DoesNotApply) != applies


def test_as_is_does_not_excuse_a_node_that_is_down():
    with pytest.raises(NotRun, match="not Ready") as reason:
        run_on(api_server(node("a", ready=False)), as_is=True).place(planned_needs(scenarios()["CPU-03/1"]))
    assert not isinstance(reason.value, DoesNotApply)


def test_a_waived_failure_keeps_its_outcome_is_shown_and_does_not_fail_the_run(write, capsys, tmp_path):
    report = report_of(failing_on("a"), waivers=write(WAIVER))
    assert (report.scenarios[0].outcome, report.verdict, report.exit_code(strict=True)) == ("failed", "pass", 0)
    print_verdict(report, tmp_path, ["behave"])
    said = capsys.readouterr().out
    assert said.endswith("1 passed, 0 failed, 1 skipped\n") and "1 waived" in said
    for form in (said, render_html(report), render_junit(report)):
        assert "Waived until 2999-01-31: A new card is on order" in form
    assert "<failure" not in render_junit(report)


@pytest.mark.parametrize(
    ("more", "steps", "verdict"),
    [
        ("  nodes: rack=old\n", [failing_on("a")], "pass"),
        ("  nodes: rack=old\n", [failing_on("a", "b")], "fail"),
        ("  nodes: rack=old\n" + WAIVER + "  nodes: '!rack'\n", [failing_on("a", "b")], "pass"),
        ("  nodes: rack=old\n", [failing_on("a"), failing_on("b")], "fail"),
        ("  case: 2\n", [failing_on("a")], "fail"),
        ("", [Step("Then", "it breaks", lambda world: 1 / 0)], "fail"),
    ],
)
def test_a_waiver_covers_only_what_it_names(write, more, steps, verdict):
    assert report_of(*steps, waivers=write(WAIVER + more)).verdict == verdict


def test_a_known_fault_can_be_waived_until_the_end_of_its_last_day_but_is_no_pass_alone(write):
    waivers = read_waivers(write(WAIVER))
    for moment, waived in (
        (datetime(2999, 1, 31, 23, 59, tzinfo=UTC), True),
        (datetime(2999, 2, 1, tzinfo=UTC), False),
    ):
        result = Result(id="OWN-01", case="1", name="", outcome="known-fault")
        waive(result, waivers, {"a": {}}, moment)
        assert bool(result.waivers) == waived
        assert Report(run="r", started=moment, scenarios=[result]).verdict == "partial"


def test_expired_and_unused_waivers_are_reported(write):
    path = write(WAIVER.replace("2999", "2001") + WAIVER.replace("-01\n ", "-02\n ") + WAIVER.replace("OWN", "OWM"))
    report = report_of(failing_on("a"), waivers=path)
    assert report.verdict == "fail"
    assert list(idle_waivers(report, read_waivers(path))) == [
        f"{path}:1: the waiver of OWN-01 expired on 2001-01-31",
        f"{path}:4: the waiver of OWN-02 is unused: it covers no failure of this run",
        f"{path}:7: the waiver of OWM-01 is unused: no such scenario was selected; did you mean OWN-01?",
    ]


@pytest.mark.parametrize(
    "content", ["\ufeff" + WAIVER.replace("\n", "\r\n"), "waivers:\n" + WAIVER, WAIVER.replace("OWN-01", "'@OWN-01'")]
)
def test_waivers_as_people_write_them(write, content):
    assert [(each.id, str(each.record.expires)) for each in read_waivers(write(content))] == [("OWN-01", "2999-01-31")]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (WAIVER.replace("expires", "expiry"), 3, "did you mean expires?"),
        (WAIVER.replace("2999-01-31", "31.1.2999"), 3, "expected a date"),
        (WAIVER.replace("01-31", "02-31"), 3, "day is out of range"),
        (WAIVER.replace("A new card is on order", ""), 2, "reason: field required"),
        (WAIVER + "  nodes: pool is old\n", 4, "expected a label selector"),
        (WAIVER + "  nodes:\n", 4, "nodes is empty"),
        ("id: OWN-01\n", 1, "expected a list of waivers"),
        ("- OWN-01\n", 1, "expected lines of the form"),
    ],
)
def test_a_bad_waiver_gets_its_file_line_and_cause(write, content, line, cause):
    path = write(content)
    with pytest.raises(BadInput, match=f"^{re.escape(str(path))}:{line}: .*{re.escape(cause)}"):
        read_waivers(path)
