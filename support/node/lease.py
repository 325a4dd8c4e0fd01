"""A run's exclusive lease on a node. Running scenarios and changing the node need it; reading does not."""

from support.errors import NodeUnavailable, NotRun
from support.node.api_node import ApiNode
from support.node.record import record_of


class NodeLease:
    """One run's lease on one node."""

    def __init__(self, node: ApiNode, passive: bool) -> None:
        """Prepare the lease without taking it. A passive one only ever checks that the node is available."""
        self.held = False
        self._node = node
        self._passive = passive
        self._subject = f"node {node.name}"

    def claim(self) -> None:
        """Take the lease for a scenario. Raises NodeUnavailable if another run holds it, or has left changes."""
        if other := self._node.workspace.leases.other_holder(self._subject):
            raise NodeUnavailable(f"is in use by run {other}")
        self._node.refresh()
        if record := record_of(self._node.node):
            raise NodeUnavailable(f"bears changes that run {record.run} has not undone; run `nodespec clean`")
        if not self._passive:
            self._node.workspace.open()
            try:
                self.take_over()
            except NotRun as taken:
                raise NodeUnavailable(str(taken)) from None
        self.held = True

    def take_over(self) -> None:
        """Take the lease even if the node has leftover changes, in order to undo them."""
        self._node.workspace.leases.acquire(self._subject)
        self.held = True
