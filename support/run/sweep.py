"""Removes everything that a run has left on the cluster, both at the end of the run and in `nodespec clean`."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from support.catalog import SUBJECTS
from support.cluster.api import ApiError, Cluster
from support.cluster.leases import RUN_LABEL
from support.cluster.other_kinds import noted_kinds
from support.cluster.pods import ROLE_LABEL
from support.cluster.removal import remove_listed
from support.errors import NotRun, SuiteError
from support.kube import kinds
from support.kube.kinds import NODE, POD, Kind, Object, name_of
from support.node.record import erase, record_of
from support.node.restore import restore_kubelet
from support.node.target import TargetNode
from support.node.tracer import remove_instance

# Each kind is gone before the next is deleted. Nodes are restored between the two lists, when nothing acts on them.
DELETE_BEFORE_RESTORE = (*(kind for each in SUBJECTS for kind in each.delete_before_restore), kinds.DAEMON_SET, POD)
DELETE_AFTER_RESTORE = (
    POD,
    *(kind for each in SUBJECTS for kind in each.delete_after_restore),
    kinds.CONFIG_MAP,
    kinds.ROLE_BINDING,
    kinds.ROLE,
    kinds.CLUSTER_ROLE_BINDING,
    kinds.CLUSTER_ROLE,
    kinds.SERVICE_ACCOUNT,
    kinds.NAMESPACE,
)
REMOVE_LAST = {kind: remove for each in SUBJECTS for kind, remove in each.remove_last.items()}
PLAIN = {kinds.PRIORITY_CLASS, kinds.NAMESPACE, kinds.SECRET, POD}  # No controller makes further objects for these.


@dataclass(frozen=True)
class Reach:
    """The one namespace and the one node of a run that has made only PLAIN kinds.

    Its sweep lists no other pods or nodes. On a fleet, doing that once for each node would load the API server.
    """

    namespace: str
    node: str


@dataclass
class Sweep:
    """The clean-up of one run: it deletes the run's objects and restores its nodes."""

    cluster: Cluster
    run_id: str
    target_of: Callable[[Object], TargetNode]
    lost: Collection[str] = ()  # The nodes that do not answer. Whatever needs them is left for a later sweep.
    # The kinds that the run created, if they are known. The sweep then needs no permissions for others.
    made: Collection[Kind] | None = None
    reach: Reach | None = None
    awaits_namespace: bool = True  # Otherwise Kubernetes is left to remove it, once it is empty and deleted.

    def __post_init__(self) -> None:
        self._namespace = self.reach.namespace if self.reach else None
        self._selector = f"{RUN_LABEL}={self.run_id}"
        self._problems = [f"what the run has on {node} stays until that node is back or removed" for node in self.lost]

    def run(self) -> list[str]:
        """Clean up, continuing past failures, and return a message for each failure.

        After a failure the run's PriorityClass stays, so that `nodespec clean` still finds the run.
        """
        with suppress(ApiError), self._noting():
            for subject in SUBJECTS:
                with self._noting():
                    subject.before_sweep(self.cluster, self.run_id)
            # The noted kinds go first: their notes are in the namespace, and a Deployment would replace its pods.
            if self.made is None or kinds.CONFIG_MAP in self.made:
                with self._noting():
                    for kind in noted_kinds(self.cluster, self.run_id):
                        self._remove(kind, self._selector)
            with self._noting():
                records = map(record_of, self._nodes())
                if not any(record and (record.kubelet or record.trace) for record in records):
                    self._dismiss_inspectors()
            for kind in DELETE_BEFORE_RESTORE:
                self._remove(kind, f"{self._selector},{ROLE_LABEL}!=inspector")
            for node in self._nodes():
                if name_of(node) not in self.lost:
                    with self._noting():
                        self._restore(node)
            with self._noting():
                self._dismiss_inspectors()
            for kind in (each for each in DELETE_AFTER_RESTORE if self.awaits_namespace or each != kinds.NAMESPACE):
                self._remove(kind, self._selector)
            for kind, remove in REMOVE_LAST.items():
                self._remove_each(kind, remove)
            if not self._problems:
                self._remove(kinds.PRIORITY_CLASS, self._selector)
        return self._problems

    def _nodes(self) -> list[Object]:
        fields = f"metadata.name={self.reach.node}" if self.reach else None
        return list(self.cluster.each(NODE, labels=self._selector, fields=fields))

    def _dismiss_inspectors(self) -> None:
        """Delete the inspector pods and the namespace, without waiting.

        Kubernetes lets 5 s pass before it starts to delete a namespace.
        """
        for kind, selector in ((POD, f"{self._selector},{ROLE_LABEL}=inspector"), (kinds.NAMESPACE, self._selector)):
            for obj in self._list(kind, selector):
                self.cluster.delete(obj)

    def _remove(self, kind: Kind, selector: str) -> None:
        with self._noting():
            remove_listed(self.cluster, kind, selector, self._list(kind, selector), self._is_stuck, self._namespace)

    def _list(self, kind: Kind, selector: str) -> list[Object]:
        """Return the matching objects. A 403 counts as no objects only for a kind that the run cannot have created."""
        if self.reach and kind not in (self.made or ()):
            return []
        try:
            return list(self.cluster.each(kind, self._namespace, labels=selector))
        except ApiError as error:
            if error.status != 403:
                raise
            if self.cluster.serves(kind) if self.made is None else kind in self.made:
                raise SuiteError(f"cannot tell whether run {self.run_id} has left a {kind.name}: {error}") from None
            return []

    def _is_stuck(self, obj: Object) -> bool:
        if obj["kind"] == POD.name:
            return obj["spec"].get("nodeName") in self.lost
        return bool(self.lost) and (obj["kind"] == kinds.NAMESPACE.name or "finalizers" in obj["metadata"])

    def _remove_each(self, kind: Kind, remove: Callable[[Cluster, Object], None]) -> None:
        with self._noting():
            for obj in self._list(kind, self._selector):
                with self._noting():
                    remove(self.cluster, obj)

    def _restore(self, node: Object) -> None:
        if record := record_of(node):
            for subject in SUBJECTS:
                subject.clean_node(self.cluster, node, record)
            if record.trace:
                remove_instance(self.target_of(node), record.trace)
            if record.kubelet:
                self._problems += restore_kubelet(self.target_of(node), record.kubelet)
        erase(self.cluster, node)

    @contextmanager
    def _noting(self) -> Iterator[None]:
        """Record an error as a problem, and continue.

        If the API server is unreachable or no longer knows the user, re-raise to end the sweep: every further step
        would wait in vain.
        """
        try:
            yield
        except (SuiteError, NotRun) as error:
            if str(error) not in self._problems:
                self._problems.append(str(error))
            if isinstance(error, ApiError) and error.status in (0, 401):
                raise
