"""Cleanup of what the run's own NFD programs have put on a node."""

from support.cluster.api import Cluster
from support.kube.kinds import Object, name_of
from support.kube.nfd_keys import ANNOTATIONS, LABELS, RESOURCES, TAINTS, listed, qualified
from support.node.record import ChangeRecord
from support.subjects.nfd.kinds import RESOURCE_TOPOLOGY


def clean_node(cluster: Cluster, node: Object, record: ChangeRecord) -> None:
    """Remove the node metadata, extended resources and NodeResourceTopology that the run's NFD has left.

    The change record says what to remove. The run's programs have stopped by now, so nothing puts it back.
    """
    if record.resource_topology and (topology := cluster.get(RESOURCE_TOPOLOGY, name_of(node))):
        cluster.delete(topology)
    if record.nfd_master and (resources := listed(node, RESOURCES)):
        gone = dict.fromkeys(map(qualified, resources))
        cluster.patch(node, {"status": {"capacity": gone, "allocatable": gone}}, "status")

    def cleanup_patch(current: Object) -> Object:
        taints = [taint for taint in current["spec"].get("taints") or [] if taint["key"] not in record.taints]
        changes: Object = {"spec": {"taints": taints or None}}
        if record.nfd_master:
            annotations = [*map(qualified, listed(current, ANNOTATIONS)), LABELS, ANNOTATIONS, RESOURCES, TAINTS]
            labels = map(qualified, listed(current, LABELS))
            changes["metadata"] = {"labels": dict.fromkeys(labels), "annotations": dict.fromkeys(annotations)}
        return changes

    if record.nfd_master or record.taints:
        cluster.update(node, cleanup_patch)
