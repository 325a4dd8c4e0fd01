"""Job queues, which decide which node runs which scenario, and when. They do no I/O: the worker pool does that."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace

from nodespec.jobs import Job
from nodespec.ordering import KubeletForecast, choose

ALL_NODES = ""  # Stands in a job queue in place of a node's name, for one run that has all nodes.


class JobQueue(ABC):
    """The jobs still to run. Each of `nodes` gets its own run; `later` holds jobs for a last run with all nodes."""

    def __init__(self, nodes: Sequence[str]) -> None:
        self.nodes = list(nodes)
        self.later: list[Job] = []
        self.running: dict[str, Job] = {}
        self._holder: str | None = None  # The node whose worker runs the cluster's one NFD master.

    @abstractmethod
    def take(self, node: str, kubelet: KubeletForecast | None) -> Job | None:
        """Return the node's next job and mark it as running, or return None if there is none for it just now."""

    @abstractmethod
    def may_get_more(self, node: str) -> bool:
        """Return whether a node that has no job just now should wait, because it may still get one."""

    @abstractmethod
    def leave(self, node: str) -> list[Job]:
        """Remove a node whose run is over, and return the jobs that are lost with it."""

    def goes_on_later(self, node: str) -> bool:
        """Return whether the node's run should stay open when it has no more work, to become the last run."""
        return False

    def done(self, node: str) -> None:
        del self.running[node]

    def refuse(self, node: str, reason: str) -> str | None:
        """Record that the node could not run its job. Return the full reason, or None if the job will be retried."""
        self.done(node)
        return reason

    def _start(self, node: str, job: Job) -> Job:
        self.running[node] = job
        if job.one_at_a_time:
            self._holder = node
        return job

    def _may_start(self, node: str, job: Job) -> bool:
        return not job.one_at_a_time or self._holder in (None, node)


class Shared(JobQueue):
    """A queue in which each job runs once, on any free node. `spare` says that the run has nodes beyond `nodes`."""

    def __init__(self, jobs: Sequence[Job], nodes: Sequence[str], spare: bool = False) -> None:
        self._pending = [job for job in jobs if job.most_nodes == 1]
        super().__init__(nodes[: len(self._pending)])
        self.later = [job for job in jobs if job.most_nodes > 1]
        self._live = set(self.nodes)
        self._spare = spare or len(nodes) > len(self.nodes)
        self._refusals: dict[Job, dict[str, str]] = defaultdict(dict)
        self._kubelets: dict[str, KubeletForecast] = {}

    def take(self, node: str, kubelet: KubeletForecast | None) -> Job | None:
        self._kubelets.pop(node, None)
        jobs = [job for job in self._pending if self._is_open_to(node, job)]
        if not jobs:
            return None
        chain = [job for job in jobs if job.one_at_a_time]  # These must all run on one node, so they go first.
        job = choose(chain or jobs, kubelet, [] if chain else list(self._kubelets.values()))
        self._pending.remove(job)
        if kubelet:
            self._kubelets[node] = kubelet.after(job)
        return self._start(node, job)

    def may_get_more(self, node: str) -> bool:
        return any(self._is_open_to(node, job) for job in self.running.values())

    def goes_on_later(self, node: str) -> bool:
        return node == self._holder and any(job.one_at_a_time for job in self.later)

    def refuse(self, node: str, reason: str) -> str | None:
        job = self.running.pop(node)
        refusals = self._refusals[job]
        refusals[node] = reason
        if self._has_takers(job):
            self._pending.insert(0, job)
        elif self._spare or len(refusals) < len(self.nodes):
            self.later.append(job)
        else:
            return "; ".join(dict.fromkeys(refusals[name] for name in self.nodes))
        return None

    def leave(self, node: str) -> list[Job]:
        self._live.remove(node)
        self._kubelets.pop(node, None)
        self.later += [job for job in self._pending if not self._has_takers(job)]
        self._pending = [job for job in self._pending if self._has_takers(job)]
        return [self.running.pop(node)] if node in self.running else []

    def _is_open_to(self, node: str, job: Job) -> bool:
        return node not in self._refusals[job] and self._may_start(node, job)

    def _has_takers(self, job: Job) -> bool:
        return any(self._is_open_to(node, job) for node in self._live)


class EachNode(JobQueue):
    """A queue in which each job runs on every node, or for those pairs of location and node that are in `only`."""

    def __init__(
        self, jobs: Sequence[Job], nodes: Sequence[str], only: Container[tuple[str, str | None]] | None = None
    ) -> None:
        own = [job for job in jobs if job.least_nodes == 1]
        self._pending = {node: [job for job in own if only is None or (job.location, node) in only] for node in nodes}
        super().__init__([node for node in nodes if self._pending[node]])
        self.later = [job for job in jobs if job.least_nodes > 1]

    def take(self, node: str, kubelet: KubeletForecast | None) -> Job | None:
        jobs = [job for job in self._pending[node] if self._may_start(node, job)]
        if not jobs:
            return None
        # One-at-a-time jobs go last: once this node starts one, no other node can until this node's run ends.
        job = choose([job for job in jobs if not job.one_at_a_time] or jobs, kubelet)
        self._pending[node].remove(job)
        return self._start(node, job)

    def may_get_more(self, node: str) -> bool:
        return bool(self._pending[node])

    def leave(self, node: str) -> list[Job]:
        if self._holder == node:
            self._holder = None
        return ([self.running.pop(node)] if node in self.running else []) + self._pending.pop(node)


class Together(EachNode):
    """The queue of the last run. That run is alone on the cluster and has every node, so it postpones no job."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        super().__init__([replace(job, least_nodes=1, one_at_a_time=False) for job in jobs], [ALL_NODES])
