"""Decides a scenario's outcome from its failures, the known faults and the user's waivers."""

from collections.abc import Sequence
from datetime import datetime

from support.engine import known_faults
from support.engine.failures import Failures
from support.engine.kept_values import kept_values
from support.engine.planner import grouped_reasons
from support.engine.waivers import Waiver, covering
from support.engine.world import World
from support.errors import INTERRUPTED, NotRun, SuiteError
from support.kube.kinds import labels_of
from support.node.target import TargetNode
from support.report.model import ExaminedRecord, Outcome, Result, StepRecord, WaiverRecord
from support.report.text import some_names

MOST_NAMES = 50


class Judge:
    """Collects the failures of one scenario, and writes its outcome into its result."""

    def __init__(self, world: World, waivers: Sequence[Waiver], now: datetime) -> None:
        self._world = world
        self._waivers = waivers
        self._now = now  # The time by which a waiver counts as expired or not.
        self._failures = Failures(world.ledger)
        self._has_looked = False  # Whether the scenario came to its end, where it takes its last looks.

    def goes_on_after(self, step: int, error: AssertionError, result: Result) -> bool:
        """Record that a step has failed, and return whether the later ones are to run.

        They run after a waived failure, so that it hides no other. After a known fault they would show its effects.
        """
        world, failure = self._world, self._failures.add(step, error)
        if not self._covering(result):
            return False
        trial = result.model_copy(update={"outcome": "failed"}, deep=True)
        self._failures.describe(trial)
        self._judge_known_faults(trial, world.target)
        if trial.outcome != "failed":
            return False
        if world.timeline.is_action(step):
            world.halted.update(failure.failed_on or (target.name for target in world.targets))
        self._failures.survived = error
        return True

    def last_error(self, result: Result, error: BaseException | None) -> BaseException | None:
        """Take the last looks if the scenario has come to its end, and return what decides its outcome."""
        world, failures = self._world, self._failures
        if error is failures.survived:
            error = None
        if isinstance(error, AssertionError) and error is not failures.latest:
            failures.add(next((n for n, step in enumerate(result.steps) if step.status == "failed"), None), error)
        self._has_looked = error is None and world.not_run is None
        for step, look in world.last_looks if self._has_looked else ():
            try:
                look()
            except AssertionError as failure:
                failures.add(step, failure, "At the end of the scenario:\n")
                result.steps[step].status = "failed"
            except NotRun as reason:
                world.skip(reason)
            except (Exception, KeyboardInterrupt) as obstacle:
                result.steps[step].status = "error"
                return obstacle
        for step in world.unperformed:
            result.steps[step].status = "skipped"
        if error and not isinstance(error, AssertionError) and error not in world.errors.values():
            return error
        if failures.all:
            return AssertionError(failures.message)
        if world.errors:
            return SuiteError("\n".join(f"On {node}: {each}" for node, each in world.errors.items()))
        return None

    def describe(self, result: Result, error: BaseException | None, skip_reason: str | None) -> TargetNode | None:
        """Give `result` its outcome and the scenario's observations, and return the node that it is reported under.

        That is the first target node with a finding, or else the first target node. None if the scenario did not run.
        """
        world = self._world
        result.outcome, result.reason = outcome_of(result.steps, world.not_run, error, skip_reason)
        result.passed_on = self._passed_on(result)
        if result.outcome == "passed" and world.on_each_node and world.unjudged:
            result.outcome, result.reason = "not-run", _short_of_all(world)
        result.applies = world.applies or result.outcome != "not-run"
        result.notes, result.cpu_map, result.left_out = world.notes, world.cpu_map, world.left_out
        result.unjudged = dict(world.unjudged)
        result.examined = [
            ExaminedRecord(expected=expected, count=len(names), names=[name for name in names if name][:MOST_NAMES])
            for expected, names in world.ledger.examined().items()
        ]
        result.observed, omitted = kept_values(world.ledger, with_counts=result.own)
        if omitted:
            world.note(f"The report has no room for {omitted:,} further values.")
        if result.outcome == "failed":
            self._failures.describe(result)
        if not world.candidates or result.outcome == "not-run":
            return None
        offending = {*result.failed_on, *world.errors, *(finding.node for finding in result.findings)}
        target = next((target for target in world.targets if target.name in offending), world.target)
        result.node, result.kubelet = target.name, world.kubelet_settings
        if target is not world.target and target.kubelet.was_asked and not target.lost:
            result.kubelet = target.kubelet.settings.summary()
        if len(world.targets) > 1:
            result.ran_on = sorted(target.name for target in world.targets)
            world.note(f"Ran on {', '.join(result.ran_on)}.")
        return target

    def excuse(self, result: Result, target: TargetNode) -> None:
        """Apply the known faults of the target's release to `result`, and then the user's waivers."""
        self._judge_known_faults(result, target)
        self._waive(result)

    def _passed_on(self, result: Result) -> list[str]:
        """Return the nodes that have come through every step, unless the outcome says it all."""
        world, failures = self._world, self._failures.all
        if not world.on_each_node:
            return self._examined_nodes() if result.outcome == "passed" and world.targets[1:] else []
        if not (world.targets[1:] or world.unjudged):
            return []
        is_over = world.not_run is None and all(step.status in ("passed", "failed") for step in result.steps)
        is_placed = all(each.failed_on for each in failures) and (self._has_looked or not world.last_looks)
        if result.outcome != "passed" and not (result.outcome == "failed" and is_over and is_placed):
            return []
        others = {*world.unjudged, *(node for each in failures for node in each.failed_on)}
        return sorted(set(world.remaining) - others)

    def _examined_nodes(self) -> list[str]:
        """Return the nodes on which anything was examined, if each thing's name tells its node, as in an audit."""
        nodes = {name.rpartition(" on ")[2] for names in self._world.ledger.examined().values() for name in names}
        return sorted(nodes) if nodes <= {target.name for target in self._world.targets} else []

    def _judge_known_faults(self, result: Result, target: TargetNode) -> None:
        known = (fault for subject in self._world.run.subjects for fault in subject.known_faults)
        known_faults.judge(result, self._world.run.versions | known_faults.kubelet_release(target.node), known=known)

    def _covering(self, result: Result) -> list[WaiverRecord]:
        nodes = {target.name: labels_of(target.node) for target in self._world.targets}
        return covering(result, self._failures.all, self._waivers, nodes, self._now)

    def _waive(self, result: Result) -> None:
        """Mark a failure or a known fault as waived if waivers cover it, and account for the steps that did not run."""
        world = self._world
        result.waivers = self._covering(result) if result.outcome in ("failed", "known-fault") else []
        if not result.waivers or result.outcome != "failed":
            return
        for number, step in enumerate(result.steps):
            if number in world.unperformed:
                world.leave_out(f"{step.keyword} {step.text}: it cannot run after the waived failure")
            elif step.status == "skipped" and world.applies:
                why = f'could not go on at "{step.keyword} {step.text}": {world.not_run or "the step was skipped"}'
                result.unjudged = dict.fromkeys((target.name for target in world.targets), why) | result.unjudged
                break
        if world.halted and not world.unperformed:
            world.leave_out(f"{some_names(sorted(world.halted))}: the steps that cannot run after the waived failure")


def outcome_of(
    steps: Sequence[StepRecord], not_run: str | None, error: BaseException | None, skip_reason: str | None = None
) -> tuple[Outcome, str | None]:
    """Return the outcome and its reason. A scenario has passed only if it has steps and every one has passed."""
    if isinstance(error, AssertionError):
        return "failed", str(error).strip()
    if isinstance(error, KeyboardInterrupt):
        return "error", INTERRUPTED
    if error:
        return "error", str(error) if isinstance(error, SuiteError) else f"{type(error).__name__}: {error}"
    if not_run is not None:
        return "not-run", not_run
    if not steps:
        return "error", "the scenario has no steps"
    for step in steps:
        if step.status != "passed":
            why = f": {skip_reason}" if skip_reason else ""
            return "not-run", f'the scenario was skipped at "{step.keyword} {step.text}"{why}'
    return "passed", None


def _short_of_all(world: World) -> str:
    passed = some_names([target.name for target in world.targets if target.name not in world.unjudged])
    return f"it is for every given node, and passed on {passed}, but {'; '.join(grouped_reasons(world.unjudged))}"
