"""Runs behave's scenarios through the engine, and cleans up at the end of the run."""

from typing import Any

from behave.model_type import Status

from support import progress
from support.catalog import SUBJECTS
from support.engine.as_is import Topic
from support.engine.executor import Executor
from support.engine.run import Run, connect
from support.engine.timeline import Timeline
from support.engine.world import World
from support.errors import INTERRUPTED, SuiteError
from support.kube.kinds import Object, name_of
from support.kube.nodes import RECONFIGURED
from support.node.target import TargetNode
from support.report.model import Report, Result
from support.report.text import some_names
from support.run.leftovers import dead_runs, leave
from support.run.selection import Scenario, planned_needs, result_of
from support.run.sweep import PLAIN, Reach, Sweep
from support.settings import CoreSettings
from support.vocabulary import needs_of_step

MOST_NAMES = 10


def open_run(settings: CoreSettings, passive: bool = False, run_id: str | None = None) -> Run:
    """Connect and return the run. Prints the context, the server and the nodes before anything is created."""
    workspace = connect(settings, run_id)
    cluster = workspace.cluster
    cluster.announce()
    run = Run(workspace, passive, subjects=SUBJECTS)
    names = [f"{target.name}{' (disposable)' if target.disposable else ''}" for target in run.targets]
    progress.say(f"Nodes: {some_names(names, MOST_NAMES)}")
    if not settings.bundle and (dead := dead_runs(cluster)):
        progress.say(f"Run {', '.join(dead)} has left things behind: `nodespec clean` removes them")
    progress.say("")
    return run


class Session(Executor):
    """An executor for behave's scenarios, which sweeps the cluster at the end."""

    def begin(self, scenario: Scenario, topic: Topic | None = None) -> World:
        """Prepare for a scenario's first step, or have behave skip the scenario."""
        world = self.start(lambda: planned_needs(scenario, topic), timeline_of(list(scenario.all_steps)))
        if world.not_run is not None:
            scenario.skip()
        return world

    def after_step(self, scenario: Scenario, step: Any) -> None:
        """Tell behave whether to go on after a step that has failed, and which step had no node left to run on."""
        number = next(number for number, each in enumerate(scenario.all_steps) if each is step)
        if number in self._world.unperformed:
            step.status = Status.skipped
        scenario.continue_after_failed_step = step.status == Status.failed and self.goes_on_after(
            number, step.exception, result_of(scenario, "not-run")
        )

    def end(self, scenario: Scenario) -> Result:
        """Return the result of the scenario that behave has just run."""
        failed = [step for step in scenario.all_steps if step.status.has_failed()]
        error = (failed[-1].exception or SuiteError(failed[-1].error_message)) if failed else None
        return self.finish(result_of(scenario, "not-run"), error, getattr(scenario, "skip_reason", None))

    def report(self) -> Report:
        """Return the report. With a gate an early end is a problem, so that no node passes on half a selection."""
        report = super().report()
        if self.run.settings.gate and self.stopped and self.stopped != INTERRUPTED:
            report.problems.append(self.stopped)
        return report

    def clean_up(self, awaits_namespace: bool = True) -> None:
        workspace = self.run.workspace
        self.bad_input = self.bad_input or workspace.pulls.unpulled()
        if not workspace.is_open:
            return
        if lost_lease := self._lost_lease():
            self.problems.append(str(lost_lease))
        elif self._keeping:
            progress.say(f"Everything stays as it is, in namespace {workspace.namespace}, until `nodespec clean`")
        else:
            progress.say(f"Cleaning up after run {workspace.id}")
            lost = {target.name for target in self.run.targets if target.in_use and target.is_down()}
            made, reach = workspace.kinds_made, self._reach()
            problems = Sweep(self.run.cluster, workspace.id, self._target_of, lost, made, reach, awaits_namespace).run()
            self.problems += [f"{problem}. Run `nodespec clean` to try again" for problem in problems]
            if not problems:
                self._check_kubelets()
        try:
            if lost_lease:
                workspace.leases.release()
            else:
                leave(workspace, workspace.kinds_made)
        except SuiteError as failure:
            self.problems.append(f"the run's leases or CRDs are left: {failure}")

    def leave_node(self) -> bool:
        """If the run has only read its one node, delete the inspector and return True. The rest can then wait."""
        target, workspace = self.run.targets[0], self.run.workspace
        if not self._reach() or target.leased or target.lost or target.no_inspector:
            return False
        if self.stopped or workspace.pulls.unpulled() or self._lost_lease():
            return False
        target.dismiss_inspector()
        return True

    def _reach(self) -> Reach | None:
        workspace, targets = self.run.workspace, self.run.targets
        is_plain = workspace.kinds_made <= PLAIN and workspace.namespaces <= {workspace.namespace}
        return Reach(workspace.namespace, targets[0].name) if is_plain and len(targets) == 1 else None

    def _check_kubelets(self) -> None:
        """Report each restarted kubelet that is not back to its original settings.

        This relies neither on the sweep nor on the change record, which somebody may have removed.
        """
        for target in (target for target in self.run.targets if target.kubelet.restarts and not target.lost):
            try:
                if wrong := target.kubelet.unrestored():
                    self.problems.append(
                        f"the kubelet of {target.name} is still changed: {'; '.join(wrong)}. "
                        "Its original files are in /var/lib/nodespec/original on the node, unless somebody removed "
                        f"them. Once they are back, remove its taint {RECONFIGURED['key']}"
                    )
            except SuiteError as failure:
                self.problems.append(f"cannot tell whether the kubelet of {target.name} is restored: {failure}")

    def _target_of(self, node: Object) -> TargetNode:
        return next(target for target in self.run.targets if target.name == name_of(node))


def timeline_of(steps: list[Any]) -> Timeline:
    """Return a timeline that follows behave's steps as they run."""
    return Timeline(
        [step.step_type for step in steps],
        lambda: sum(step.status != Status.untested for step in steps),
        lambda number: needs_of_step(steps[number]),
    )
