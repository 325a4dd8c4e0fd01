"""Runs scenarios one at a time, and collects their results."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial

from support.cluster.api import ApiError
from support.cluster.leases import LeaseLost
from support.engine import evidence
from support.engine.judge import Judge
from support.engine.needs import BUNDLED, Need
from support.engine.planner import unavailability
from support.engine.run import Run
from support.engine.scenario import OpenScenario, Scenario
from support.engine.survey import untested_kinds
from support.engine.timeline import Timeline
from support.engine.waivers import read_waivers
from support.engine.world import World
from support.errors import AT_BAD_INPUT, INTERRUPTED, BadInput, NodeLost, NotRun, SuiteError
from support.findings import recording
from support.kube.kinds import NODE
from support.kube.nodes import versions_of
from support.node.target import TargetNode
from support.report.model import NodeKind, NodeRecord, Provenance, Report, Result, StepRecord
from support.version import VERSION


class Executor:
    """Executes the scenarios of one run, and keeps their results.

    `execute` runs a whole scenario. A caller that runs the steps itself calls `start` and `finish` around them,
    and `goes_on_after` for each that fails. `open` is for one that chooses each step from what the last has done.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.stopped: str | None = None  # Why no further scenario is to start.
        self.bad_input: str | None = None
        self.results: list[Result] = []
        self.problems: list[str] = []  # What has gone wrong outside any scenario.
        self.tested: set[str] = set()
        self.selection: list[Sequence[Need]] = []  # The needs of each scenario that the run is for.
        self.provenance: Provenance | None = None
        self._waivers = read_waivers(run.settings.waivers)
        self._keeping = False
        self.started = datetime.now(UTC)
        self._began = 0.0
        self._error: BaseException | None = None
        self._recording = ExitStack()

    def execute(self, scenario: Scenario) -> Result:
        """Plan the scenario, run its steps until one neither passes nor is waived, and return the result."""
        steps = [StepRecord(keyword=step.keyword, text=step.text, status="skipped") for step in scenario.steps]
        needs = [need for step in scenario.steps for need in step.needs]
        self.selection.append(needs)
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

    @contextmanager
    def open(self, needs: Sequence[Need]) -> Iterator[OpenScenario]:
        """Meet the needs or raise NotRun, and delete the scenario's objects afterwards. It gets no result."""
        keywords: list[str] = []
        try:
            world = self.start(lambda: needs, Timeline(keywords, lambda: len(keywords) - 1))
            if world.not_run is not None:
                raise NotRun(world.not_run)
            yield OpenScenario(world, keywords)
        finally:
            self._recording.close()
            self._world.close()

    def start(self, needs: Callable[[], Sequence[Need]], timeline: Timeline) -> World:
        """Meet a scenario's needs, and return its world. If they cannot be met, the world's `not_run` says why."""
        self._began, self._error = time.monotonic(), None
        self._world = world = World(self.run, (), timeline)
        self._judge = Judge(world, self._waivers, self.started)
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
        """Record that a step has failed, and return whether the later ones run. `result` has the steps so far."""
        return self._judge.goes_on_after(step, error, result)

    def finish(self, result: Result, error: BaseException | None, skip_reason: str | None = None) -> Result:
        """Complete and return `result`, judged by its steps and by `error`, and delete the scenario's objects."""
        world, error = self._world, self._judge.last_error(result, self._error or error)
        self._recording.close()
        if not isinstance(error, KeyboardInterrupt | ApiError):
            error = self._lost_lease() or error
        if isinstance(error, AssertionError | SuiteError) and (lost := _lost(world.targets, error)):
            error = NodeLost(f"{lost.name} {lost.lost}\nBefore that: {str(error).strip()}")
        self.results.append(result)
        result.seconds = round(time.monotonic() - self._began, 1)
        target = self._judge.describe(result, error, skip_reason)
        self.tested.update(each.name for each in world.targets if target)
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
            self._judge.excuse(result, target)
        if isinstance(error, BadInput):
            self.stopped, self.bad_input = AT_BAD_INPUT, str(error)
        elif result.is_unexcused and self.run.settings.keep_failed:
            self.stopped, self._keeping = f"keep_failed stopped the run at {result.id}", True
            return result
        try:
            if not isinstance(error, LeaseLost):
                world.close()
        except (SuiteError, AssertionError) as failure:
            self.problems.append(f"cleaning up after {result.id} case {result.case}: {failure}")
        result.seconds = round(time.monotonic() - self._began, 1)
        return result

    def take_over(self, result: Result) -> None:
        """Count the nodes of an earlier run's result as tested."""
        self.tested.update(result.ran_on or filter(None, [result.node]))

    def untested(self) -> list[NodeKind]:
        """Return the cluster's kinds of node on which no scenario ran, or the run's if the nodes cannot be listed."""
        if self.run.settings.bundle:  # Most do not tell of which kind their nodes are.
            return []
        try:
            return untested_kinds(self.run.cluster.each(NODE), self.tested)
        except SuiteError:
            return untested_kinds((target.node for target in self.run.targets), self.tested)

    def report(self) -> Report:
        """Return the run's report. It omits the untested kinds of node, because finding those lists all nodes."""
        run, cluster = self.run, self.run.cluster
        views, problems = [], list(self.problems)
        unused = (target for target in run.targets if target.name not in self.tested)
        try:
            views = [view for fixture in run.fixtures.values() for view in fixture.views()]
        except Exception as error:  # The results must not be lost with the pictures.
            problems.append(f"the nodes could not be pictured ({type(error).__name__}: {error})")
        report = Report(
            run=run.workspace.id,
            started=self.started,
            seconds=cluster.stopwatch.elapsed,
            context=cluster.connection.context,
            server=cluster.connection.server,
            provenance=self.provenance,
            versions={"nodespec": VERSION} | run.versions,
            images=run.workspace.pulls.digests,
            nodes=[_node_record(target) for target in run.targets if target.name in self.tested],
            unjudged={target.name: why for target in unused if (why := self._why_out_of_reach(target))},
            timings=cluster.stopwatch.split(),
            problems=problems + [f"{target.name} {target.lost}" for target in run.targets if target.lost],
            scenarios=self.results,
        )
        report.views = views  # They may be in a spool, which the model would refuse.
        return report

    def _why_out_of_reach(self, target: TargetNode) -> str | None:
        """Return why some selected scenario could not have used the node. A taint that all tolerate is no cause."""
        return next(filter(None, (unavailability(self.run, target, needs) for needs in self.selection or [()])), None)

    def _lost_lease(self) -> LeaseLost | None:
        """Return the error if the run has lost a lease. Somebody else may have caused whatever it saw since then."""
        try:
            self.run.workspace.leases.require_intact()
        except LeaseLost as lost:
            return lost
        except ApiError:
            pass  # A run that cannot check its leases cannot write to the cluster either.
        return None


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


def _lost(targets: list[TargetNode], error: Exception) -> TargetNode | None:
    """Return the first target node that is lost, if any. A failure on a dead node says nothing about its behaviour."""
    if not isinstance(error, ApiError | BadInput):
        with suppress(SuiteError):
            for target in (target for target in targets if not target.lost):
                target.kubelet.ask()
    return next((target for target in targets if target.lost), None)


def _node_record(target: TargetNode) -> NodeRecord:
    """Return the node as a report lists it."""
    kubelet = target.kubelet.original_summary
    return NodeRecord(name=target.name, versions=versions_of(target.node), hardware=target.hardware(), kubelet=kubelet)
