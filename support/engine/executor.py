"""Runs scenarios one at a time, and collects their results."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial

from support.cluster.api import ApiError
from support.cluster.leases import LeaseLost
from support.engine import evidence, known_faults
from support.engine.failures import Failures
from support.engine.needs import BUNDLED, Need
from support.engine.outcome import checks_in, outcome_of
from support.engine.planner import grouped_reasons, unavailability
from support.engine.run import Run
from support.engine.scenario import Scenario
from support.engine.survey import untested_kinds
from support.engine.timeline import Timeline
from support.engine.waivers import covering, read_waivers
from support.engine.world import World
from support.errors import AT_BAD_INPUT, INTERRUPTED, BadInput, NodeLost, NotRun, SuiteError
from support.findings import recording
from support.kube.kinds import NODE, labels_of
from support.kube.nodes import versions_of
from support.node.target import TargetNode
from support.report.model import NodeKind, NodeRecord, Report, Result, StepRecord, WaiverRecord
from support.report.text import some_names
from support.version import VERSION


class Executor:
    """Executes the scenarios of one run, and builds its report.

    `execute` runs a whole scenario. A caller that runs the steps itself calls `start` and `finish` around them,
    and `goes_on_after` for each that fails.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.stopped: str | None = None  # Why no further scenario is to start.
        self.bad_input: str | None = None
        self.results: list[Result] = []
        self._problems: list[str] = []
        self.tested: set[str] = set()
        self._waivers = read_waivers(run.settings.waivers)
        self._keeping = False
        self.started = datetime.now(UTC)
        self._began = 0.0
        self._error: BaseException | None = None
        self._recording = ExitStack()

    @property
    def problems(self) -> list[str]:
        """What has gone wrong outside any scenario."""
        return list(self._problems)

    def execute(self, scenario: Scenario) -> Result:
        """Plan the scenario, run its steps until one neither passes nor is waived, and return the result."""
        steps = [StepRecord(keyword=step.keyword, text=step.text, status="skipped") for step in scenario.steps]
        needs = [need for step in scenario.steps for need in step.needs]
        own = BUNDLED not in needs
        result = Result(id=scenario.id, case=scenario.case, name=scenario.name, own=own, outcome="not-run", steps=steps)
        number = 0
        timeline = Timeline([step.keyword.lower() for step in steps], lambda: number, lambda n: scenario.steps[n].needs)
        error: BaseException | None = None
        try:
            world = self.start(lambda: needs, timeline)
            for number, step in enumerate(scenario.steps) if world.not_run is None else ():
                try:
                    _run_step(partial(world.perform, partial(step.run, world)), steps[number])
                except AssertionError as failure:
                    if not self.goes_on_after(number, failure, result):
                        raise
        except NotRun as reason:
            self._world.skip(reason)
        except (Exception, KeyboardInterrupt) as failure:
            error = failure
        return self.finish(result, error)

    def start(self, needs: Callable[[], Sequence[Need]], timeline: Timeline) -> World:
        """Meet a scenario's needs, and return its world. If they cannot be met, the world's `not_run` says why."""
        self._began, self._error = time.monotonic(), None
        self._world = world = World(self.run, (), timeline)
        self._failures = Failures(world.ledger)
        self._recording.enter_context(recording(world.ledger))
        try:
            world.needs = needs()
            world.prepare()
        except NotRun as reason:
            world.skip(reason)
        except BaseException as failure:
            self._error = failure
            raise
        return world

    def goes_on_after(self, step: int, error: AssertionError, result: Result) -> bool:
        """Record that a step has failed, and return whether the later ones are to run. `result` has the steps so far.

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

    def finish(self, result: Result, error: BaseException | None, skip_reason: str | None = None) -> Result:
        """Complete and return `result`, judged by its steps and by `error`, and delete the scenario's objects."""
        world, error = self._world, self._last_error(result, self._error or error)
        self._recording.close()
        if not isinstance(error, KeyboardInterrupt | ApiError):
            error = self._lost_lease() or error
        if isinstance(error, AssertionError | SuiteError) and (lost := _lost(world.targets, error)):
            error = NodeLost(f"{lost.name} {lost.lost}\nBefore that: {str(error).strip()}")
        result.outcome, result.reason = outcome_of(result.steps, world.not_run, error, skip_reason)
        if result.outcome == "passed" and world.on_each_node and world.unjudged:
            result.outcome, result.reason = "not-run", _short_of_all(world)
        result.applies = world.applies or result.outcome != "not-run"
        self.results.append(result)
        target = self._describe(result, world)
        if isinstance(error, KeyboardInterrupt):
            self.stopped = INTERRUPTED
            return result
        if isinstance(error, ApiError) and error.status == 0:
            self.stopped = "the API server had stopped answering"
            return result
        if isinstance(error, NodeLost):
            world.abandon()
        elif error:
            result.evidence = evidence.collect(world)
        if target:
            self._judge_known_faults(result, target)
            self._waive(result)
        if isinstance(error, BadInput):
            self.stopped, self.bad_input = AT_BAD_INPUT, str(error)
        elif result.outcome in ("failed", "error") and not result.waivers and self.run.settings.keep_failed:
            self.stopped, self._keeping = f"keep_failed stopped the run at {result.id}", True
            return result
        try:
            if not isinstance(error, LeaseLost):
                world.close()
        except (SuiteError, AssertionError) as failure:
            self._problems.append(f"cleaning up after {result.id} case {result.case}: {failure}")
        result.seconds = round(time.monotonic() - self._began, 1)
        return result

    def _last_error(self, result: Result, error: BaseException | None) -> BaseException | None:
        """Take the last looks if the scenario has come to its end, and return what decides its outcome."""
        world, failures = self._world, self._failures
        if error is failures.survived:
            error = None
        if isinstance(error, AssertionError) and error is not failures.latest:
            failures.add(next((n for n, step in enumerate(result.steps) if step.status == "failed"), None), error)
        for step, look in world.last_looks if error is None and world.not_run is None else ():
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
        if failures:
            return AssertionError(failures.message)
        if world.errors:
            return SuiteError("\n".join(f"On {node}: {each}" for node, each in world.errors.items()))
        return None

    def _judge_known_faults(self, result: Result, target: TargetNode) -> None:
        known = (fault for subject in self.run.subjects for fault in subject.known_faults)
        known_faults.judge(result, self.run.versions | known_faults.kubelet_release(target.node), known=known)

    def _covering(self, result: Result) -> list[WaiverRecord]:
        nodes = {target.name: labels_of(target.node) for target in self._world.targets}
        return covering(result, list(self._failures), self._waivers, nodes, self.started)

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

    def take_over(self, result: Result) -> None:
        """Count the nodes of an earlier run's result as tested."""
        self.tested.update(result.ran_on or filter(None, [result.node]))

    def untested(self) -> list[NodeKind]:
        """Return the cluster's kinds of node on which no scenario ran, or the run's if the nodes cannot be listed."""
        try:
            return untested_kinds(self.run.cluster.each(NODE), self.tested)
        except SuiteError:
            return untested_kinds((target.node for target in self.run.targets), self.tested)

    def report(self) -> Report:
        """Return the run's report. It omits the untested kinds of node, because finding those lists all nodes."""
        run, cluster = self.run, self.run.cluster
        views, problems = [], self.problems
        unused = (target for target in run.targets if target.name not in self.tested)
        try:
            views = [view for fixture in run.fixtures.values() for view in fixture.views()]
        except Exception as error:  # The results must not be lost with the pictures.
            problems.append(f"the nodes could not be pictured ({type(error).__name__}: {error})")
        return Report(
            run=run.workspace.id,
            started=self.started,
            seconds=cluster.stopwatch.elapsed,
            context=cluster.connection.context,
            server=cluster.connection.server,
            versions={"nodespec": VERSION} | run.versions,
            images=run.workspace.images,
            nodes=[node_record(target) for target in run.targets if target.name in self.tested],
            views=views,
            unjudged={target.name: why for target in unused if (why := unavailability(run, target))},
            timings=cluster.stopwatch.split(),
            problems=problems + [f"{target.name} {target.lost}" for target in run.targets if target.lost],
            scenarios=self.results,
        )

    def _describe(self, result: Result, world: World) -> TargetNode | None:
        """Copy the scenario's observations into `result`, and return the node that the result is reported under.

        That is the first target node with a finding, or else the first target node. None if the scenario did not run.
        """
        result.seconds = round(time.monotonic() - self._began, 1)
        result.notes, result.cpu_map, result.left_out = world.notes, world.cpu_map, world.left_out
        result.examined, result.unjudged = checks_in(world.ledger), dict(world.unjudged)
        if result.outcome == "failed":
            self._failures.describe(result)
        if not world.candidates or result.outcome == "not-run":
            return None
        offending = {*result.failed_on, *world.errors, *(finding.node for finding in result.findings)}
        target = next((target for target in world.targets if target.name in offending), world.target)
        result.node, result.kubelet = target.name, world.kubelet_settings
        if target is not world.target and target.kubelet.was_asked and not target.lost:
            result.kubelet = target.kubelet.settings.summary()
        self.tested.update(target.name for target in world.targets)
        if len(world.targets) > 1:
            result.ran_on = sorted(target.name for target in world.targets)
            world.note(f"Ran on {', '.join(result.ran_on)}.")
        return target

    def _lost_lease(self) -> LeaseLost | None:
        """Return the error if the run has lost a lease. Somebody else may have caused whatever it saw since then."""
        try:
            self.run.workspace.leases.require_intact()
        except LeaseLost as lost:
            return lost
        except ApiError:
            pass  # A run that cannot check its leases cannot write to the cluster either.
        return None


def _short_of_all(world: World) -> str:
    passed = some_names([target.name for target in world.targets if target.name not in world.unjudged])
    return f"it is for every given node, and passed on {passed}, but {'; '.join(grouped_reasons(world.unjudged))}"


def _run_step(run: Callable[[], object], record: StepRecord) -> None:
    began = time.monotonic()
    try:
        run()
        record.status = "passed"
    except NotRun:
        raise
    except BaseException as error:
        record.status = "failed" if isinstance(error, AssertionError) else "error"
        raise
    finally:
        record.seconds = round(time.monotonic() - began, 1)


def node_record(target: TargetNode) -> NodeRecord:
    """Return the node as a report lists it."""
    kubelet = target.kubelet.original_summary
    return NodeRecord(name=target.name, versions=versions_of(target.node), hardware=target.hardware(), kubelet=kubelet)


def _lost(targets: list[TargetNode], error: Exception) -> TargetNode | None:
    """Return the first target node that is lost, if any. A failure on a dead node says nothing about its behaviour."""
    if not isinstance(error, ApiError | BadInput):
        with suppress(SuiteError):
            for target in (target for target in targets if not target.lost):
                target.kubelet.ask()
    return next((target for target in targets if target.lost), None)
