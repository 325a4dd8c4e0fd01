"""The taint that keeps other people's new pods off a node while its kubelet has a run's settings.

A container keeps the CPU quota and the memory nodes that it starts with, also once the node's own settings are back.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from support.cluster.api import Cluster
from support.kube.kinds import Object
from support.kube.nodes import RECONFIGURED
from support.settings import Toleration

TOLERATION = RECONFIGURED | {"operator": "Exists"}


def is_reconfigured(node: Object) -> bool:
    return any(taint["key"] == RECONFIGURED["key"] for taint in node.get("spec", {}).get("taints") or [])


def taint_patch(node: Object, tainted: bool) -> Object:
    """Return the patch that sets or removes the taint. It replaces the whole list, so send it with `Cluster.update`."""
    if is_reconfigured(node) == tainted:
        return {}
    others = [taint for taint in node.get("spec", {}).get("taints") or [] if taint["key"] != RECONFIGURED["key"]]
    return {"spec": {"taints": others + [RECONFIGURED] * tainted or None}}


def set_taint(cluster: Cluster, node: Object, tainted: bool) -> None:
    cluster.update(node, lambda current: taint_patch(current, tainted))


def tolerates(pod: Object, taint: Object) -> bool:
    """Return whether the pod tolerates the taint for good."""
    lasting = (each for each in pod["spec"].get("tolerations") or [] if "tolerationSeconds" not in each)
    return any(Toleration.model_construct(**each).tolerates(taint) for each in lasting)


@contextmanager
def admitting(cluster: Cluster, node: Object, pod: Object) -> Iterator[None]:
    """Lift the taint meanwhile, if it would keep the pod's replacement off the node."""
    lifted = not tolerates(pod, RECONFIGURED) and is_reconfigured(cluster.refresh(node))
    if lifted:
        set_taint(cluster, node, False)
    try:
        yield
    finally:
        if lifted:
            set_taint(cluster, node, True)
