import pytest
from behave.model import Status
from behave.parser import parse_feature

from support.engine.judge import outcome_of
from support.run.selection import result_of


def steps(*statuses):
    text = "".join(f"    When step {number}\n" for number in range(len(statuses)))
    (found,) = parse_feature(f"Feature: F\n  Scenario: S\n{text}", filename="own.feature").scenarios
    for step, status in zip(found.steps, statuses, strict=True):
        step.status = status
    return result_of(found, "not-run").steps


def test_a_scenario_passes_when_every_step_has():
    assert outcome_of(steps(Status.passed, Status.passed), None, None) == ("passed", None)


@pytest.mark.parametrize("status", [Status.skipped, Status.untested, Status.pending_warn])
def test_a_step_that_did_not_pass_leaves_the_scenario_not_run(status):
    outcome = outcome_of(steps(Status.passed, status), None, None)
    assert outcome == ("not-run", 'the scenario was skipped at "When step 1"')


def test_a_scenario_without_steps_is_an_error():
    assert outcome_of(steps(), None, None) == ("error", "the scenario has no steps")
