"""A worker process: one run after another, each on the nodes that the coordinator assigns."""

import io
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection

from nodespec import behave_loader
from nodespec.ordering import kubelet_of
from nodespec.parallel.messages import Assignment, Closed, Ended, Failed, Finished, MoreNodes, WantsPrograms, WantsWork
from nodespec.parallel.process import Channel
from nodespec.runner import Runner
from support.catalog import SUBJECTS, load_settings
from support.engine.run import Run, Survey, connect
from support.engine.survey import Program
from support.errors import SuiteError
from support.report.model import Report, Result
from support.report.spool import json_of
from support.report.view import NodeView
from support.run.hooks import Hooks, be_patient, handle_signals
from support.run.selection import Scenario, select
from support.run.session import Session
from support.stopwatch import Stopwatch
from support.vocabulary import Context


@dataclass
class OpenRun:
    """The run of the worker's last node, if that has only read it.

    The next node then shares its lease, priority class and namespace, and nobody waits for its inspector to go.
    """

    session: Session | None = None

    def close(self) -> list[str]:
        """Clean up, and return what went wrong."""
        if not self.session:
            return []
        self.session.problems = []
        self.session.clean_up()
        return self.session.problems


class WorkerHooks(Hooks):
    """Hooks that run on the assigned nodes, and send results to the coordinator instead of publishing them."""

    def __init__(self, channel: Channel, assignment: Assignment, open_run: OpenRun, context: Context) -> None:
        super().__init__(context)
        self._channel = channel
        self._assignment = assignment
        self._open_run = open_run

    def open(self) -> Session:
        self.selected = select(self.config, self._runner.features)
        survey = Survey(self._assignment.nodes, self._programs)
        if earlier := self._open_run.session:
            workspace = earlier.run.workspace
            workspace.cluster.stopwatch = Stopwatch()
        else:
            workspace = connect(load_settings(self.config.userdata), self._assignment.run_id)
        run = Run(workspace, survey=survey, subjects=SUBJECTS)
        workspace.pulls.add(self._assignment.pulls)
        workspace.pulls.most_nodes = self._assignment.pulls.most_nodes
        return Session(run)

    def announce(self, result: Result) -> None:
        assert self.session
        self._channel.send(Ended(result, self.session.stopped, self.session.run.workspace.pulls))

    def clean_up(self, session: Session) -> None:
        stays_open = self._assignment.more_to_come and not self._runner.aborted and session.leave_node()
        self._open_run.session = session if stays_open else None
        if not stays_open:
            session.clean_up()

    def end(self) -> None:
        if self.session:
            super().end()
        self._channel.send(Failed(self._complaint))

    def conclude(self, session: Session, report: Report) -> int:
        views = [NodeView.model_validate_json(json_of(each)) for each in report.views]  # Not in this process's spool.
        rest = report.model_copy(update={"scenarios": [], "views": views})
        self._channel.send(Finished(rest, session.tested, session.bad_input, bool(self._open_run.session)))
        return 0

    def _programs(self) -> list[Program]:
        answer = self._channel.ask(WantsPrograms())
        if not isinstance(answer, list):
            raise SuiteError(answer or "the coordinator is gone")
        return answer


def serve(channel: Channel) -> None:
    assignment = channel.receive()
    if assignment:
        behave_loader.load_steps(behave_loader.configure(assignment.behave_arguments))
    open_run = OpenRun()
    try:
        while assignment and _carry_out(assignment, channel, open_run):
            assignment = channel.receive()
    finally:
        if open_run.session:
            handle_signals(be_patient)
            channel.send(Closed(open_run.close()))


def _carry_out(assignment: Assignment, channel: Channel, open_run: OpenRun) -> bool:
    """Run one assignment. Return False if it was interrupted."""
    config = behave_loader.configure(assignment.behave_arguments)
    config.format, config.stop = [], False
    runner = Runner(config, behave_loader.read_features(config), partial(WorkerHooks, channel, assignment, open_run))
    runner.run_batches(_work(runner, channel))
    return not runner.aborted


def _work(runner: Runner, channel: Channel) -> Iterator[list[Scenario]]:
    hooks = runner.our_hooks
    assert hooks.session
    run = hooks.session.run
    scenarios = {str(scenario.location): scenario for scenario in hooks.selected}
    while True:
        kubelet = kubelet_of(next((target for target in run.targets if target.kubelet.changes), run.targets[0]))
        with run.cluster.stopwatch.timing("waiting for work"):
            answer = channel.ask(WantsWork(kubelet))
        if isinstance(answer, MoreNodes):
            run.widen(answer.nodes)
        elif answer:
            yield [scenarios[answer]]
        else:
            return


if __name__ == "__main__":
    # Discard behave's own output, which each worker would repeat. support.progress bypasses this redirection.
    with suppress(KeyboardInterrupt), redirect_stdout(io.StringIO()):
        serve(Channel(Connection(int(sys.argv[1]))))
