"""The gate and the sheet agree on which nodes came through a scenario that ran for several."""

import pytest
from hamcrest import assert_that

from support.engine.executor import Executor
from support.engine.needs import EVERY_NODE, Audit, EachGivenNode
from support.engine.scenario import Scenario, Step
from support.errors import DoesNotApply, NotRun, SuiteError
from support.matchers.base import Expectation
from support.run.node_verdict import NodeVerdicts
from tests.audit.audits import QUICK, audit
from tests.audit.nodes import Node
from tests.standin.builders import api_server, node, run_on
from tests.standin.live_nodes import named, read_from, server_of

EACH = [EachGivenNode()]


def raising(error, on="a"):
    def run(world):
        if world.target.name == on:
            raise error

    return Step("Then", "it holds", run, EACH)


FAILS, HOLDS = raising(AssertionError("it is bad")), raising(None, on="no node")
LOOKS_AGAIN = Step("Then", "it lasts", lambda world: world.look_again(lambda: None), EACH)


def verdicts(*steps, names="ab", **settings):
    executor = Executor(run_on(api_server(*map(node, names)), **settings))
    result = executor.execute(Scenario("OWN-01", "Own", steps))
    selection = {result.location: [need for step in steps for need in step.needs]}
    judged = NodeVerdicts(executor.report(), selection, {name: {} for name in names}, (), False)
    return [judged.of(name).word for name in names], result.passed_on


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([HOLDS], ["passed", "passed"]),
        ([HOLDS, FAILS], ["failed", "passed"]),
        ([FAILS, HOLDS], ["failed", "open"]),
        ([LOOKS_AGAIN, FAILS], ["failed", "open"]),
        ([raising(DoesNotApply("no such card")), HOLDS], ["unproven", "passed"]),
        ([raising(NotRun("no room")), HOLDS], ["unproven", "passed"]),
        ([raising(NotRun("no room"), on="b"), FAILS], ["failed", "unproven"]),
        ([raising(SuiteError("no answer")), HOLDS], ["open", "open"]),
    ],
)
def test_a_node_passes_if_the_result_says_that_it_came_through(steps, words):
    assert verdicts(*steps) == (words, [name for name, word in zip("ab", words, strict=True) if word == "passed"])


def test_a_waived_failure_on_one_node_spares_no_other_its_last_look(tmp_path):
    (tmp_path / "waivers.yaml").write_text("- {id: OWN-01, reason: It is known, expires: 2999-01-31}")
    assert verdicts(LOOKS_AGAIN, FAILS, waivers=str(tmp_path / "waivers.yaml")) == (["passed", "passed"], ["b"])


def test_a_last_look_that_fails_on_one_node_passes_the_other():
    looks = Step("Then", "it lasts", lambda world: world.look_again(lambda: FAILS.run(world)), EACH)
    assert verdicts(looks) == (["failed", "passed"], ["b"])


def test_an_audit_passes_more_nodes_than_its_report_has_room_to_name():
    names = [f"worker-{number}" for number in range(60)]
    matcher = Expectation("good nodes", lambda _: [], examined=lambda found: [f"the kubelet on {it}" for it in found])
    step = Step("Then", "they are good", lambda world: assert_that(names[1:], matcher), [EVERY_NODE, Audit()])
    assert verdicts(step, names=names)[0] == ["unproven", *["passed"] * 59]


def test_each_of_our_audits_says_on_which_nodes_it_has_passed(monkeypatch):
    nodes = {name: named(name, Node(**QUICK)) for name in ("worker-1", "worker-2")}
    read_from(nodes, monkeypatch.setattr)
    results = audit(run_on(server_of(nodes), timeout_scale=1, isolated="all"))
    assert results and [name for name, each in results.items() if each.passed_on != list(nodes)] == []
