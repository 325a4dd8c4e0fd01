"""as_is, waivers, and scenarios that are for each given node."""

import re
from datetime import UTC, datetime

import pytest
from hamcrest import assert_that

from support.engine.as_is import Topic
from support.engine.executor import Executor
from support.engine.known_faults import KnownFault
from support.engine.needs import BUNDLED, EachGivenNode
from support.engine.planner import Planner
from support.engine.scenario import Scenario, Step
from support.engine.subject import Subject
from support.engine.waivers import idle_waivers, read_waivers
from support.errors import BadInput, DoesNotApply, NotRun, SuiteError
from support.matchers.base import Expectation, Finding
from support.report.terminal import print_verdict
from support.run.selection import planned_needs, topic_of
from tests.cpu.machines import LAB
from tests.engine.specification import scenarios
from tests.report.builders import render_html, render_junit
from tests.standin.builders import STOCK_KUBELET, api_server, node, run_on
from tests.standin.inspector import SYSTEM, sysfs

WAIVER = "- id: OWN-01\n  reason: A new card is on order\n  expires: 2999-01-31\n"
NODES = (node("a", labels={"rack": "old"}), node("b"), node("c"))


def failing_on(*names, text="it is good"):
    matcher = Expectation("a good node", lambda name: [Finding("bad", f"{name} is bad")] * (name in names))
    return Step("Then", text, lambda world: assert_that(world.target.name, matcher), [EachGivenNode()])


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
    assert (report.scenarios[0].outcome, report.verdict) == ("not-run", "fail")
    assert report.scenarios[0].reason.endswith("passed on a, but b is not Ready")


def raising_on(name, error, keyword="Then"):
    def run(world):
        if world.target.name == name:
            raise error

    return Step(keyword, "it raises", run, [EachGivenNode()])


@pytest.mark.parametrize(("error", "outcome"), [(NotRun("no room"), "not-run"), (SuiteError("no room"), "error")])
def test_a_node_that_cannot_go_on_costs_only_that_node(error, outcome):
    seen = []
    later = Step("Then", "it is seen", lambda world: seen.append(world.target.name))
    result = report_of(raising_on("a", error), later).scenarios[0]
    assert (result.outcome, seen, list(result.unjudged)) == (outcome, ["b", "c"], ["a"])
    assert "no room" in result.reason
    assert report_of(raising_on("a", error), failing_on("c")).scenarios[0].failed_on == ["c"]


def test_a_step_that_does_not_apply_to_one_node_passes_on_the_others():
    assert report_of(raising_on("a", DoesNotApply("no such card")), failing_on()).verdict == "pass"


def test_the_last_look_is_taken_on_each_node_and_fails_the_step_that_asked_for_it():
    start = Step("When", "it starts", lambda world: world.look_again(lambda: failing_on("b").run(world)))
    result = report_of(start, failing_on()).scenarios[0]
    assert (result.outcome, result.failed_on, result.node) == ("failed", ["b"], "b")
    assert [step.status for step in result.steps] == ["failed", "passed"]
    assert result.reason.startswith("At the end of the scenario:\nOn b:")


def place_as_is(name, selection=(), kubelet=STOCK_KUBELET, own=False):
    topic = topic_of(scenarios()[each] for each in selection)
    needs = [need for need in planned_needs(scenarios()[name], topic) if not (own and need is BUNDLED)]
    with pytest.raises(NotRun) as reason:
        Planner(run_on(api_server(node("a", disposable=True), kubelet=kubelet), as_is=True), needs).place()
    return reason.value


def test_as_is_never_excuses_a_node_without_the_static_policy(inspectors):
    reason = place_as_is("CPU-03/1")
    assert "a is judged as it is, and the scenario needs CPU policy static" in str(reason)
    assert not isinstance(reason, DoesNotApply)


def test_as_is_excuses_another_setting_unless_the_scenario_is_a_users_or_the_selection_is_about_it(inspectors):
    static = STOCK_KUBELET | {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0"}
    assert isinstance(place_as_is("CPU-08/1", ["CPU-08/1", "CPU-03/1"], static), DoesNotApply)
    assert not isinstance(place_as_is("CPU-08/1", ["CPU-08/1"], static), DoesNotApply)
    assert not isinstance(place_as_is("CPU-08/1", kubelet=static, own=True), DoesNotApply)


@pytest.mark.parametrize(("as_is", "applies"), [(True, False), (False, True)])
@pytest.mark.parametrize("is_the_topic", [False, True])
def test_as_is_excuses_missing_hardware_unless_the_selection_is_about_it(inspectors, as_is, applies, is_the_topic):
    siblings = {f"{SYSTEM}/cpu/cpu{cpu}/topology/thread_siblings_list": cpu for cpu in LAB.online}
    inspectors.machines["a"] = sysfs(LAB) | siblings
    smt = [need for need in planned_needs(scenarios()["CPU-10/1"]) if need is BUNDLED or "multithreading" in str(need)]
    with pytest.raises(NotRun, match="lacks simultaneous multithreading") as reason:
        Planner(run_on(api_server(node("a")), as_is=as_is), [Topic.of([smt] * is_the_topic), *smt]).place()
    assert isinstance(reason.value, DoesNotApply) != (applies or is_the_topic)


def test_as_is_does_not_excuse_a_node_that_is_down():
    with pytest.raises(NotRun, match="not Ready") as reason:
        Planner(run_on(api_server(node("a", ready=False)), as_is=True), planned_needs(scenarios()["CPU-03/1"])).place()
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
        ("", [failing_on("a"), failing_on()], "pass"),
        ("", [failing_on("a"), failing_on("a")], "fail"),
        (WAIVER, [failing_on("a"), failing_on("a")], "fail"),
        ("  step: it is good\n", [failing_on("a")], "pass"),
        ("  step: And it  is good\n", [failing_on("a")], "pass"),
        ("  step: it is good\n", [failing_on("a", text="it is fast"), failing_on()], "fail"),
        (WAIVER + "  step: it is fast\n", [failing_on("a"), failing_on("a", text="it is fast")], "pass"),
        ("", [failing_on("a"), Step("Then", "it breaks", lambda world: 1 / 0)], "fail"),
        ("", [failing_on("a"), raising_on("b", NotRun("no room"))], "fail"),
        ("  case: 2\n", [failing_on("a")], "fail"),
        ("", [Step("Then", "it breaks", lambda world: 1 / 0)], "fail"),
    ],
)
def test_a_waiver_covers_only_what_it_names(write, more, steps, verdict):
    assert report_of(*steps, waivers=write(WAIVER + more)).verdict == verdict


def test_a_waiver_does_not_excuse_a_node_that_was_not_judged(write):
    nodes = (node("a", labels={"rack": "old"}), node("b", ready=False))
    report = report_of(failing_on("a"), nodes=nodes, waivers=write(WAIVER + "  nodes: rack=old\n"))
    assert report.scenarios[0].waivers
    assert (report.verdict, report.not_judged) == ("fail", {"b": "is not Ready"})


@pytest.mark.parametrize("nodes", [NODES, NODES[:1]])
def test_after_a_waived_action_only_the_thens_about_the_node_itself_run_there(write, nodes):
    seen = []
    about_the_pod = Step("Then", "the pod is pinned", lambda world: seen.append(world.target.name))
    steps = [raising_on("a", AssertionError("crashed"), "When"), about_the_pod]
    report = report_of(*steps, failing_on(), nodes=nodes, waivers=write(WAIVER))
    assert (report.verdict, seen) == ("pass", ["b", "c"][: len(nodes) - 1])
    assert "cannot run after the waived failure" in report.scenarios[0].left_out[0]
    assert report_of(*steps, failing_on("a"), nodes=nodes, waivers=write(WAIVER)).verdict == "fail"


def test_a_waiver_lasts_until_the_end_of_its_last_day(write):
    [waiver] = read_waivers(write(WAIVER))
    assert not waiver.record.has_expired(datetime(2999, 1, 31, 23, 59, tzinfo=UTC))
    assert waiver.record.has_expired(datetime(2999, 2, 1, tzinfo=UTC))


def test_a_waived_known_fault_ends_its_scenario_and_is_no_pass_alone(write):
    fault = KnownFault(
        behaviour="OWN-01", subject="kubelet", expected=True, summary="s", step="good", findings={"bad": ""}, link="l"
    )
    run = run_on(api_server(node("a")), waivers=write(WAIVER))
    run.subjects = [Subject("S", known_faults=[fault])]
    executor = Executor(run)
    result = executor.execute(Scenario("OWN-01", "Own", [failing_on("a"), raising_on("a", AssertionError("so"))]))
    assert (result.outcome, len(result.waivers), executor.report().verdict) == ("known-fault", 1, "partial")


def test_a_waiver_whose_step_is_not_in_the_scenario_is_reported(write):
    path = write(WAIVER + "  step: it is god\n")
    [idle] = idle_waivers(report_of(failing_on("a"), waivers=path), read_waivers(path))
    assert idle.endswith("the scenario has no such step; did you mean it is good?")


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
