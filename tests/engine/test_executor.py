"""Scenarios that have no feature file."""

import subprocess
import sys

import pytest

from nodespec import ROOT
from support.engine.executor import Executor
from support.engine.needs import Condition, Need
from support.engine.run import RunFixture
from support.engine.scenario import Scenario, Step
from support.errors import NotRun, SuiteError
from support.kube.kinds import CONFIG_MAP
from tests.standin.builders import api_server, node, run_on

MAKE = Step("When", "an object is made", lambda world: world.create(CONFIG_MAP.manifest("made")))


def raising(error):
    def run(world):
        raise error

    return Step("Then", "it raises", run)


def execute(server, *steps):
    return Executor(run_on(server)).execute(Scenario("OWN-01", "Made in Python", steps))


def test_the_steps_run_in_order_on_the_planned_node_and_their_objects_go():
    server, seen = api_server(node("a"), node("b")), []
    only_b = Condition("is not b", lambda candidate: candidate.target.name == "b")
    look = Step(
        "Then", "it is there", lambda world: seen.append((world.timeline.now, server.names(CONFIG_MAP))), [only_b]
    )
    result = execute(server, MAKE, look)
    assert (result.outcome, result.node, seen) == ("passed", "b", [(1, ["made"])])
    assert server.all(CONFIG_MAP) == []


@pytest.mark.parametrize(
    ("error", "outcome", "status"),
    [
        (AssertionError("why"), "failed", "failed"),
        (SuiteError("why"), "error", "error"),
        (NotRun("why"), "not-run", "skipped"),
    ],
)
def test_no_step_runs_after_one_that_does_not_pass(error, outcome, status):
    server = api_server(node("a"))
    result = execute(server, MAKE, raising(error), raising(KeyError("unreached")))
    assert (result.outcome, result.reason) == (outcome, "why")
    assert [step.status for step in result.steps] == ["passed", status, "skipped"]
    assert server.all(CONFIG_MAP) == []


def test_an_unmet_need_runs_no_step():
    never = Step("Given", "a GPU", lambda world: None, [Condition("has no GPU", lambda candidate: False)])
    result = execute(api_server(node("a")), MAKE, never)
    assert (result.outcome, result.reason) == ("not-run", "a has no GPU")
    assert {step.status for step in result.steps} == {"skipped"}


def test_a_scenario_without_steps_is_no_pass():
    assert execute(api_server(node("a"))).outcome == "error"


def test_the_engine_loads_neither_behave_nor_a_subject():
    program = "import sys, support.engine.executor; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True)
    assert "support.engine.planner" in loaded.stdout
    assert [name for name in loaded.stdout.split() if name.startswith(("behave", "support.subjects"))] == []


def test_a_picture_that_cannot_be_drawn_does_not_cost_the_report():
    class Broken(RunFixture):
        def views(self):
            raise KeyError("MemTotal")

    executor = Executor(run_on(api_server(node("a"))))
    Broken.of(executor.run)
    assert executor.report().problems == ["the nodes could not be pictured (KeyError: 'MemTotal')"]


def test_a_need_with_a_provide_method_is_set_up_on_the_chosen_node_before_the_first_step():
    seen = []

    class Supplied(Need):
        def provide(self, world):
            seen.append(world.target.name)

    result = execute(api_server(node("a")), Step("Then", "it ran", lambda world: seen.append("step"), [Supplied()]))
    assert (result.outcome, seen) == ("passed", ["a", "step"])
