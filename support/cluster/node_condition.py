"""Sets and removes the Node condition that holds a run's verdict, and leaves every other condition as it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from support.cluster.api import Cluster
from support.cluster.permissions import permit
from support.errors import BadInput
from support.kube.kinds import Object, name_of

PERMISSION = permit("", "nodes/status", "patch")
OURS = "Nodespec"  # Each of our reasons starts with it. That is how any machine knows the condition as ours.


@dataclass(frozen=True)
class NodeCondition:
    """What a run has to say in the condition."""

    status: Literal["True", "False", "Unknown"]
    reason: str  # Without OURS.
    message: str


def own_condition(node: Object, kind: str) -> Object | None:
    """Return the node's condition of this type, if it has one. Raises BadInput if somebody else has set it."""
    found = next((each for each in _conditions(node) if each["type"] == kind), None)
    if found and not found.get("reason", "").startswith(OURS):
        raise BadInput(
            f"the condition {kind} of node {name_of(node)} is somebody else's, "
            f"since its reason {found.get('reason', '')!r} does not start with {OURS}"
        )
    return found


def set_condition(cluster: Cluster, node: Object, kind: str, choose: Callable[[Object], NodeCondition | None]) -> None:
    """Give the node the condition that `choose` returns for its current state, if any."""

    def change(current: Object) -> Object:
        old = own_condition(current, kind)
        if not (wanted := choose(current)):
            return {}
        now = cluster.now().strftime("%Y-%m-%dT%H:%M:%SZ")
        since = old.get("lastTransitionTime") if old and old["status"] == wanted.status else None
        new = {"type": kind, "status": wanted.status, "reason": OURS + wanted.reason, "message": wanted.message}
        new |= {"lastHeartbeatTime": now, "lastTransitionTime": since or now}
        conditions = [new if each is old else each for each in _conditions(current)]
        return {"status": {"conditions": conditions if old else [*conditions, new]}}

    cluster.update(node, change, "status")


def remove_condition(cluster: Cluster, node: Object, kind: str) -> None:
    def change(current: Object) -> Object:
        old = own_condition(current, kind)
        return {"status": {"conditions": [each for each in _conditions(current) if each is not old]}} if old else {}

    cluster.update(node, change, "status")


def _conditions(node: Object) -> list[Object]:
    return node["status"].get("conditions") or []
