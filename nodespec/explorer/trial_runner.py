"""Runs one trial, and judges the node after each of its operations."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from nodespec.explorer.failure import KUBELET_DOWN, Failure, Symptom
from nodespec.explorer.invariants import is_pinned, promises, promises_at_admission
from nodespec.explorer.pending_pods import WaitingWorkloads
from nodespec.explorer.phrases import Line, Phrase, step_of
from nodespec.explorer.predictions import Decision
from nodespec.explorer.trial import Delete, Operation, Resize, Restart, Start, Trial
from support.cluster.pods import has_ended
from support.cpu.cpulist import Cpus, counted
from support.engine.executor import Executor
from support.engine.needs import OWN_SETTINGS, Need
from support.kubelet.admission import allocatable, left_by
from support.subjects.admission.decisions import Admissions, is_decided
from support.subjects.admission.node_state import Sources, read_sources
from support.subjects.devices.places import reported_places
from support.workloads.containers import Container, Workloads

FITS, KEPT_RUNNING = Phrase.FITS.line(), Phrase.KUBELET_KEPT_RUNNING.line()
FATAL = KUBELET_DOWN | {"pod-state"}  # After these the trial cannot go on.


class Attempt:
    """One run of a trial. Raises NotRun if the node cannot be set up for it.

    With `only`, it looks for nothing but that symptom after the last operation, which spares most readings of the node.
    `on_decision` is told what the kubelet has done with each pod, and the steps that led there.
    """

    def __init__(
        self,
        executor: Executor,
        trial: Trial,
        running: bool,
        go_on: Callable[[], bool],
        only: Symptom | None = None,
        on_decision: Callable[[Decision, list[Line]], None] | None = None,
    ) -> None:
        self.failures: list[Failure] = []
        self.done: list[Operation] = []  # Without a pod that was wrongly rejected, and what was meant for it.
        self.operations = 0
        self._trial, self._running, self._go_on, self._only = trial, running, go_on, only
        self._executor, self._lines = executor, list(trial.configuration.givens())
        self._on_decision, self._over = on_decision, False

    def perform(self) -> None:
        with self._executor.open(list(self._needs())) as self._scenario:
            world = self._scenario.world
            self._workloads = world.fixtures[Workloads] = (Workloads if self._running else WaitingWorkloads)(world)
            for number, operation in enumerate(self._trial.operations, 1):
                if self._over or not self._go_on():
                    break
                self._operate(operation, judged=not self._only or number == len(self._trial.operations))
            if not self._over and self._matters(KEPT_RUNNING):
                self._check(KEPT_RUNNING)

    def _needs(self) -> Iterator[Need]:
        lines = [*self._lines, *filter(self._matters, [KEPT_RUNNING])]
        for operation in self._trial.operations:
            if isinstance(operation, Start):
                lines.append(operation.step())
            elif isinstance(operation, Restart):
                lines.append(Phrase.RESTART.line())
            elif isinstance(operation, Resize):
                lines.append(Phrase.RESIZE.line(name=operation.container, amount="100m of CPU"))
        yield OWN_SETTINGS
        yield from (need for line in lines for need in step_of(line).needs)

    def _operate(self, operation: Operation, judged: bool) -> None:
        workloads = self._workloads
        if not (lines := list(self._steps(operation))):
            return
        self.done.append(operation)
        self.operations += 1
        count, booked = len(workloads.all), self._booked() if judged else Cpus()
        before = self._node_before(operation)
        for line in lines:
            if line == FITS and before:
                self._tell_decision(before)
            passed = self._check(line)
            if self._over or (not passed and line != FITS):
                self._over = True
                return
            if passed:
                self._lines.append(line)
            else:
                self._lines.pop()  # Later failures get a scenario without the pod that was wrongly rejected.
                self.done.pop()
        # What a rejected pod may leave behind shows only in the cgroups.
        if judged and (self._running or not isinstance(operation, Start) or len(workloads.all) > count):
            self._judge(operation, booked if len(workloads.all) > count else None)

    def _node_before(self, operation: Operation) -> Sources | None:
        if not (self._on_decision and isinstance(operation, Start)):
            return None
        return read_sources(self._workloads.target, reported_places if "device" in operation.traits else None)

    def _tell_decision(self, before: Sources) -> None:
        if self._on_decision and is_decided(pod := self._workloads.newest.pod):
            self._on_decision(Decision.read(self._workloads.target, before, pod), self._lines)

    def _booked(self) -> Cpus:
        workloads = self._workloads
        return workloads.snapshot().pinned | workloads.cpus_of_inits() if workloads.all else Cpus()

    def _judge(self, operation: Operation, booked_before_admission: Cpus | None) -> None:
        workloads = self._workloads
        thens = list(promises(workloads, self._running))
        if booked_before_admission is not None:
            thens += promises_at_admission(workloads, workloads.capacity.free - booked_before_admission)
        if isinstance(operation, Restart):
            pinned = [each for each in self._containers() if is_pinned(workloads, each)]
            thens += [Phrase.SAME_CPUS.line(name=each.request.name) for each in pinned]
        for line in thens:
            if self._matters(line):
                self._check(line)

    def _matters(self, line: Line) -> bool:
        """Return whether to run a Then. One that has failed may wait long each time, and would only say the same."""
        step = Symptom.of(line, []).step
        wanted = not self._only or self._only.step == step
        return wanted and all(each.symptom.step != step for each in self.failures)

    def _steps(self, operation: Operation) -> Iterator[Line]:
        """Yield the operation's When, and the Then that belongs to it. Yield nothing if it cannot be done now."""
        if isinstance(operation, Start):
            yield from (operation.step(), FITS)
        elif isinstance(operation, Restart):
            yield from (Phrase.RESTART.line(), Phrase.NO_POD_ENDED.line()) if self._containers() else ()
        elif found := next((each for each in self._containers() if each.request.name == operation.container), None):
            if isinstance(operation, Delete):
                yield Phrase.DELETE.line(name=operation.container)
            else:
                yield from self._resize(found, operation.size)

    def _resize(self, container: Container, size: int) -> Iterator[Line]:
        """Yield a resize that has a right answer: not one that may be deferred, and happen at any later moment."""
        workloads, name = self._workloads, container.request.name
        if container.workload.request.qos == "burstable":
            yield Phrase.RESIZE.line(name=name, amount=f"100m to {100 + 200 * size}m of CPU")
            yield Phrase.RESIZED.line()
        elif is_pinned(workloads, container) and (more := size - workloads.asked_for(container)):
            left = left_by(Admissions.of(self._scenario).live_pods(), allocatable(workloads.target.node))
            if more <= left["cpu"]:
                yield Phrase.RESIZE.line(name=name, amount=counted(size))
                yield Phrase.RESIZED_OR_KEPT.line()

    def _containers(self) -> list[Container]:
        return self._workloads.lasting() if any(not has_ended(each.pod) for each in self._workloads.all) else []

    def _check(self, line: Line) -> bool:
        """Run a step, and return whether it passed."""
        if failure := self._scenario.run(step_of(line)):
            symptom = Symptom.of(line, failure.findings)
            trial = replace(self._trial, operations=tuple(self.done))
            self.failures.append(Failure(trial, (*self._lines, line), symptom, self._running))
            self._over |= bool(symptom.kinds & FATAL)
        return failure is None
