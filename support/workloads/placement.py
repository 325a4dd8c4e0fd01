"""Where a scheduler may put a pod, and what it has decided."""

from collections.abc import Sequence

from support.kube.kinds import Object


def confined_to(nodes: Sequence[str], preferred: Sequence[str] = ()) -> Object:
    """Return the `affinity` of a pod spec that allows only `nodes`, and favours `preferred`.

    It matches on the node's name, because the hostname label may differ from that.
    """

    def term(node: str) -> Object:
        return {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}

    return {
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term(node) for node in nodes]},
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 100, "preference": term(node)} for node in preferred
            ],
        }
    }


def node_of(pod: Object) -> str | None:
    node: str | None = pod["spec"].get("nodeName")
    return node


def refusal_of(pod: Object) -> str | None:
    """Return the scheduler's message if it has tried and failed to schedule the pod, or else None."""
    for condition in pod["status"].get("conditions", []):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False") and not node_of(pod):
            return str(condition.get("message", ""))
    return None
