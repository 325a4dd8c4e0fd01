"""Runs one trial, and judges the node after each of its operations."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from nodespec.explorer.failure import KUBELET_DOWN, Failure, Symptom
from nodespec.explorer.gherkin import step_of
from nodespec.explorer.invariants import is_pinned, promises, promises_at_admission, who
from nodespec.explorer.pending_pods import WaitingWorkloads
from nodespec.explorer.trial import Delete, Operation, Resize, Restart, Start, Trial
from support.cluster.pods import has_ended
from support.cpu.cpulist import Cpus
from support.engine.needs import OWN_SETTINGS, Need
from support.engine.outcome import findings_behind
from support.engine.run import Run
from support.engine.timeline import Timeline
from support.engine.world import World
from support.findings import recording
from support.kubelet.admission import allocatable, left_by
from support.subjects.admission.decisions import Admissions
from support.workloads.containers import Container, Workloads

FITS, RESTART = "Then the pod runs if it fits", "When the kubelet restarts"
SURVIVE, KEPT_RUNNING = "Then the kubelet has ended no pod", "Then the kubelet has not exited by itself"
FATAL = KUBELET_DOWN | {"pod-state"}  # After these the trial cannot go on.


class Attempt:
    """One run of a trial. Raises NotRun if the node cannot be set up for it.

    With `only`, it looks for nothing but that symptom after the last operation, which spares most readings of the node.
    """

    def __init__(
        self, run: Run, trial: Trial, running: bool, go_on: Callable[[], bool], only: Symptom | None = None
    ) -> None:
        self.failures: list[Failure] = []
        self.done: list[Operation] = []  # Without a pod that was wrongly rejected, and what was meant for it.
        self.operations = 0
        self._trial, self._running, self._go_on, self._only = trial, running, go_on, only
        self._lines = [f"Given {text}" for text in trial.configuration.givens()]
        self._keywords: list[str] = []
        self._over = False
        self._world = World(run, list(self._needs()), Timeline(self._keywords, lambda: len(self._keywords) - 1))

    def perform(self) -> None:
        world = self._world
        try:
            with recording(world.ledger):
                world.prepare()
                self._workloads = world.fixtures[Workloads] = (Workloads if self._running else WaitingWorkloads)(world)
                for number, operation in enumerate(self._trial.operations, 1):
                    if self._over or not self._go_on():
                        break
                    self._operate(operation, judged=not self._only or number == len(self._trial.operations))
                if not self._over and self._matters(KEPT_RUNNING):
                    self._check(KEPT_RUNNING)
        finally:
            world.close()

    def _needs(self) -> Iterator[Need]:
        lines = [*self._lines, *filter(self._matters, [KEPT_RUNNING])]
        for operation in self._trial.operations:
            if isinstance(operation, Start):
                lines.append(f"When {operation.step()}")
            elif isinstance(operation, Restart):
                lines.append(RESTART)
            elif isinstance(operation, Resize):
                lines.append(f'When the container "{operation.container}" asks to be resized to 100m of CPU')
        yield OWN_SETTINGS
        yield from (need for line in lines for need in step_of(line).needs)

    def _operate(self, operation: Operation, judged: bool) -> None:
        workloads = self._workloads
        if not (lines := list(self._steps(operation))):
            return
        self.done.append(operation)
        self.operations += 1
        count, booked = len(workloads.all), self._booked() if judged else Cpus()
        for line in lines:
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
            thens += [f"{who(each)} has the same CPUs as before" for each in pinned]
        for line in (f"Then {text}" for text in thens):
            if self._matters(line):
                self._check(line)

    def _matters(self, line: str) -> bool:
        """Return whether to run a Then. One that has failed may wait long each time, and would only say the same."""
        step = Symptom.of(line, []).step
        wanted = not self._only or self._only.step == step
        return wanted and all(each.symptom.step != step for each in self.failures)

    def _steps(self, operation: Operation) -> Iterator[str]:
        """Yield the operation's When, and the Then that belongs to it. Yield nothing if it cannot be done now."""
        if isinstance(operation, Start):
            yield from (f"When {operation.step()}", FITS)
        elif isinstance(operation, Restart):
            yield from (RESTART, SURVIVE) if self._containers() else ()
        elif found := next((each for each in self._containers() if each.request.name == operation.container), None):
            if isinstance(operation, Delete):
                yield f"When the pod of {who(found)} is deleted"
            else:
                yield from self._resize(found, operation.size)

    def _resize(self, container: Container, size: int) -> Iterator[str]:
        """Yield a resize that has a right answer: not one that may be deferred, and happen at any later moment."""
        workloads = self._workloads
        if container.workload.request.qos == "burstable":
            yield f"When {who(container)} asks to be resized to 100m to {100 + 200 * size}m of CPU"
            yield "Then the resize happens"
        elif is_pinned(workloads, container) and (more := size - workloads.asked_for(container)):
            left = left_by(Admissions.of(self._world).live_pods(), allocatable(workloads.target.node))
            if more <= left["cpu"]:
                yield f"When {who(container)} asks to be resized to {size} CPU{'s' * (size > 1)}"
                yield "Then it either has the new amount to itself, or the resize is infeasible and it keeps its CPUs"

    def _containers(self) -> list[Container]:
        return self._workloads.lasting() if any(not has_ended(each.pod) for each in self._workloads.all) else []

    def _check(self, line: str) -> bool:
        """Run a step, and return whether it passed."""
        step = step_of(line)
        self._keywords.append(step.keyword.lower())
        try:
            step.run(self._world)
        except AssertionError as error:
            symptom = Symptom.of(line, findings_behind(self._world.ledger, str(error)))
            trial = replace(self._trial, operations=tuple(self.done))
            self.failures.append(Failure(trial, (*self._lines, line), symptom, self._running))
            self._over |= bool(symptom.kinds & FATAL)
            return False
        return True
