"""A label of the run's own, by which a node stops matching a pod that runs on it."""

from support.cluster.api import Cluster
from support.engine.world import World
from support.kube.kinds import Object
from support.node.record import ChangeRecord, record_change

LABEL = "nodespec.test/changed"
# To select a label that the run had just set would race with the kubelet's view of its node.
_TERM = {"matchExpressions": [{"key": LABEL, "operator": "DoesNotExist"}]}
UNTIL_CHANGED = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_TERM]}}}


def change_labels(world: World) -> None:
    node = world.target.node
    record_change(world.cluster, node, world.workspace.id, labels=[LABEL])
    world.afterwards(lambda: world.cluster.patch(node, {"metadata": {"labels": {LABEL: None}}}))
    world.cluster.patch(node, {"metadata": {"labels": {LABEL: "true"}}})


def remove_labels(cluster: Cluster, node: Object, record: ChangeRecord) -> None:
    if keys := (record.model_extra or {}).get("labels"):
        cluster.patch(node, {"metadata": {"labels": dict.fromkeys(keys)}})
