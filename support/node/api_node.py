"""A node as the API server shows it: its Node object, its pods, and the run's lease on it."""

import time

from support.cluster.leases import RUN_LABEL
from support.cluster.pods import ROLE_LABEL, has_ended
from support.cluster.workspace import Workspace
from support.deadlines import Wait
from support.errors import NodeLost, NodeUnavailable, NotRun, SuiteError
from support.kube.kinds import NODE, POD, Object, name_of
from support.node.record import record_of


class ApiNode:
    """A node's Node object, pods and lease, through the API server alone.

    Running scenarios and changing the node need the run's exclusive lease on it; reading does not.
    """

    def __init__(self, workspace: Workspace, node: Object, passive: bool) -> None:
        self.workspace = workspace
        self.cluster = workspace.cluster
        self.node = node
        self.name = name_of(node)
        self.passive = passive
        self.leased = False
        self.lost: str | None = None  # Why the run has given up on the node, if it has.
        self.unchanged_since: float | None = None  # From when on only the suite's own audits have used the node.
        self._listed: list[Object] | None = None  # The latest list of pods, for as long as it may be used again.
        self._lease_subject = f"node {self.name}"

    def refresh(self) -> None:
        if not (node := self.cluster.get(NODE, self.name)):
            self.lost = "has been removed from the cluster"
            raise NodeLost(self.lost)
        self.node = node

    def take_lease(self) -> None:
        """Take the lease for a scenario. Raises NodeUnavailable if another run holds it, or has left changes.

        If `passive`, only check that the node is available.
        """
        if other := self.workspace.leases.other_holder(self._lease_subject):
            raise NodeUnavailable(f"is in use by run {other}")
        self.refresh()
        if record := record_of(self.node):
            raise NodeUnavailable(f"bears changes that run {record.run} has not undone; run `nodespec clean`")
        if not self.passive:
            self.workspace.open()
            try:
                self.take_over()
            except NotRun as taken:
                raise NodeUnavailable(str(taken)) from None
        self.leased = True

    def take_over(self) -> None:
        """Take the lease even if the node has leftover changes, in order to undo them."""
        self.workspace.leases.acquire(self._lease_subject)
        self.leased = True

    def pods(self) -> list[Object]:
        pods = list(self.cluster.each(POD, fields=f"spec.nodeName={self.name}"))
        self._listed = pods if self.passive or self.unchanged_since is not None else None
        return pods

    def other_pods(self) -> list[Object]:
        """Return other people's pods that have not ended. A passive run and an audit do not list them again."""
        pods = self.pods() if self._listed is None else self._listed
        return [pod for pod in pods if not self.workspace.owns(pod) and not has_ended(pod)]

    def note_use(self, by_audit: bool) -> bool:
        """Note that a scenario is about to use the node, and return whether what was read before still stands."""
        stands = by_audit and self.unchanged_since is not None
        if not (stands or self.passive):
            self.unchanged_since, self._listed = time.monotonic() if by_audit else None, None
        return stands

    def await_departures(self) -> None:
        """Wait until the pods of earlier scenarios are gone from the node."""
        labels = f"{RUN_LABEL}={self.workspace.id},{ROLE_LABEL}=workload"
        fields = f"spec.nodeName={self.name}"
        if left := self.cluster.watch(POD, lambda pods: not pods, Wait.DELETION, labels=labels, fields=fields):
            raise SuiteError(f"pod {name_of(left[0])} of an earlier scenario does not go away")
