"""What a step about a node's own configuration needs."""

from support.engine.needs import Audit, Candidate, EachGivenNode
from support.node.record import require_not_reconfigured


class OwnConfiguration(Audit):
    """The need for a node that no other run has changed, so that its own configuration can be read."""

    def check_node(self, candidate: Candidate) -> None:
        require_not_reconfigured(candidate.target.node, candidate.run.workspace.id)


EVERY_GIVEN_NODE = (EachGivenNode(), OwnConfiguration())
