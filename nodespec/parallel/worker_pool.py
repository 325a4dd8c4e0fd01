"""The pool of worker processes that runs the jobs of a job queue."""

import itertools
import signal
from collections import deque
from multiprocessing.connection import wait
from types import FrameType

from nodespec.ordering import KubeletForecast
from nodespec.parallel.job_queues import ALL_NODES, JobQueue
from nodespec.parallel.messages import Assignment, Ended, Failed, Finished, MoreNodes, WantsPrograms, WantsWork
from nodespec.parallel.process import WorkerProcess
from nodespec.parallel.results import ResultCollector
from support import progress
from support.engine.run import Run
from support.engine.survey import Program
from support.errors import AT_BAD_INPUT, AT_FAILURE, INTERRUPTED, SuiteError
from support.report.model import Result
from support.run.hooks import be_patient, handle_signals

DIED = "died (exit status {}). `nodespec clean` removes what it left"
UNSTARTED = (0, -signal.SIGTERM)  # The exit statuses of a worker that is interrupted before it has opened a run.


class WorkerPool:
    """Starts workers, hands them jobs, and passes their results to the collector."""

    def __init__(
        self, run: Run, behave_arguments: list[str], collector: ResultCollector, stop_at_failure: bool
    ) -> None:
        self.stopped: str | None = None  # Why no further scenario is to start.
        self._run = run
        self._behave_arguments = behave_arguments
        self._collector = collector
        self._stop_at_failure = stop_at_failure
        self._nodes = {target.name: (target.node, target.disposable) for target in run.targets}
        self._refused: dict[str, Result] = {}  # By location, the last result of a job that is to be retried.
        self._numbers = itertools.count(1)
        self._busy: dict[WorkerProcess, str] = {}
        self._waiting: dict[WorkerProcess, KubeletForecast | None] = {}
        self._free: list[WorkerProcess] = []
        self._kept: WorkerProcess | None = None  # Has left its job queue, but keeps its run open for the next queue.
        self._open: set[WorkerProcess] = set()  # Those whose run stays open for another node.

    def work_off(self, queue: JobQueue, at_a_time: int) -> None:
        """Run the queue's jobs, with at most `at_a_time` workers at once."""
        unassigned = deque(queue.nodes)
        if kept := self._kept:
            self._busy[kept], self._kept = unassigned.popleft(), None
            kept.send(MoreNodes(list(self._nodes.values())))
        while self._busy.keys() - {self._kept} or (unassigned and not self.stopped):
            while unassigned and not self.stopped and len(self._busy) < at_a_time:
                self._assign(unassigned.popleft(), more_to_come=bool(unassigned))
            ready = wait([worker.fileno() for worker in self._busy])
            for worker in [worker for worker in self._busy if worker.fileno() in ready]:
                self._hear(worker, queue)
            self._hand_out(queue)
        self._close_open_runs()

    def interrupt(self, number: int, frame: FrameType | None) -> None:
        """Handle a signal by interrupting the workers. It raises nothing, so they clean up and report as usual."""
        handle_signals(be_patient)
        self.stopped = INTERRUPTED
        self._collector.problems.append(INTERRUPTED)
        for worker in self._busy:
            worker.interrupt()

    def dismiss(self) -> None:
        for worker in (*self._free, *self._busy):
            worker.close()

    def _close_open_runs(self) -> None:
        for worker in self._open:
            worker.send(None)
        while self._open:
            worker = self._open.pop()
            closed, status = worker.receive(), worker.close()
            self._free.remove(worker)
            self._collector.problems += closed.problems if closed else [f"a worker {DIED.format(status)}"]

    def _assign(self, node: str, more_to_come: bool) -> None:
        worker = self._free.pop() if self._free else WorkerProcess()
        self._busy[worker] = node
        nodes = list(self._nodes.values()) if node == ALL_NODES else [self._nodes[node]]
        workspace = self._run.workspace
        run_id = f"{workspace.id}-{next(self._numbers)}"
        worker.send(Assignment(run_id, self._behave_arguments, nodes, workspace.pulls, more_to_come))

    def _hear(self, worker: WorkerProcess, queue: JobQueue) -> None:
        match worker.receive():
            case WantsWork(kubelet):
                self._waiting[worker] = kubelet
            case WantsPrograms():
                worker.send(self._programs())
            case Ended() as ended:
                self._record(ended, self._busy[worker], queue)
            case Finished() as finished:
                self._collector.add_run(finished)
                (self._open.add if finished.stays_open else self._open.discard)(worker)
                self._free.append(worker)
                self._release(worker, queue, "ended early", complain=False)
            case Failed(reason):
                self._free.append(worker)
                self._release(worker, queue, f"could not start: {reason}", complain=not self.stopped)
            case _:
                status = worker.close()
                self._open.discard(worker)
                self._release(worker, queue, DIED.format(status), complain=status not in UNSTARTED or not self.stopped)

    def _record(self, ended: Ended, node: str, queue: JobQueue) -> None:
        result, pulls = ended.result, self._run.workspace.pulls
        pulls.add(ended.pulls)
        self.stopped = self.stopped or ended.stopped
        if pulls.unpulled(pulls.most_nodes):
            self.stopped = self.stopped or AT_BAD_INPUT
        if self._stop_at_failure and result.is_unexcused:
            self.stopped = self.stopped or AT_FAILURE.format(result.id)
        earlier = self._refused.pop(result.location, None)
        if result.outcome != "not-run":
            queue.done(node)
        else:
            if earlier and node != ALL_NODES:  # Which node refuses last must not decide the verdict.
                result.applies, result.unjudged = result.applies or earlier.applies, earlier.unjudged | result.unjudged
            if (reason := queue.refuse(node, result.reason or "")) is None:
                self._refused[result.location] = result
                return
            result.reason = reason
        self._collector.add(result, node or None)

    def _release(self, worker: WorkerProcess, queue: JobQueue, fate: str, complain: bool) -> None:
        node = self._busy.pop(worker)
        self._waiting.pop(worker, None)
        if worker is self._kept:
            self._kept, lost = None, []
        else:
            lost = queue.leave(node)
        reason = f"the worker for {node or 'all nodes'} {fate}"
        if complain:
            self._collector.problems.append(reason)
            progress.complain(reason)
        for job in [] if self.stopped else lost:
            self._collector.add_lost(job.location, node or None, reason)

    def _hand_out(self, queue: JobQueue) -> None:
        for worker, kubelet in list(self._waiting.items()):
            node = self._busy[worker]
            job = None if self.stopped else queue.take(node, kubelet)
            if not job and not self.stopped and queue.may_get_more(node):
                continue
            del self._waiting[worker]
            if not job and kubelet and queue.goes_on_later(node):  # Without a kubelet, the worker's pods are dead.
                self._kept = worker
                queue.leave(node)
            else:
                worker.send(job.location if job else None)

    def _programs(self) -> list[Program] | str:
        try:
            return self._run.programs
        except SuiteError as error:
            return str(error)
