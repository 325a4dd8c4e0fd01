"""A node as the API server shows it: its Node object and its pods."""

from support.cluster.leases import RUN_LABEL
from support.cluster.pods import ROLE_LABEL, has_ended
from support.cluster.workspace import Workspace
from support.deadlines import Wait
from support.errors import NodeLost, SuiteError
from support.kube.kinds import NODE, POD, Object, name_of


class ApiNode:
    """A node's Node object and pods, read through the API server alone."""

    def __init__(self, workspace: Workspace, node: Object) -> None:
        self.workspace = workspace
        self.cluster = workspace.cluster
        self.node = node
        self.name = name_of(node)
        self.lost: str | None = None  # Why the run has given up on the node, if it has.

    def refresh(self) -> None:
        if not (node := self.cluster.get(NODE, self.name)):
            self.lost = "has been removed from the cluster"
            raise NodeLost(self.lost)
        self.node = node

    def pods(self) -> list[Object]:
        return list(self.cluster.each(POD, fields=f"spec.nodeName={self.name}"))

    def other_pods(self) -> list[Object]:
        return [pod for pod in self.pods() if not self.workspace.owns(pod) and not has_ended(pod)]

    def await_departures(self) -> None:
        """Wait until the pods of earlier scenarios are gone from the node."""
        labels = f"{RUN_LABEL}={self.workspace.id},{ROLE_LABEL}=workload"
        fields = f"spec.nodeName={self.name}"
        if left := self.cluster.watch(POD, lambda pods: not pods, Wait.DELETION, labels=labels, fields=fields):
            raise SuiteError(f"pod {name_of(left[0])} of an earlier scenario does not go away")
