"""Deletes a Node object so that its kubelet registers anew, and puts back what the old one had."""

import json
from contextlib import suppress
from dataclasses import dataclass

from support.cluster.api import ApiError, Cluster
from support.cluster.leases import RUN_LABEL
from support.cluster.permissions import permit
from support.cluster.taints import is_reconfigured
from support.cluster.workspace import PRIORITY
from support.deadlines import Wait
from support.engine.bystanders import bystanders, require_dispensable, require_still_dispensable
from support.engine.needs import AboutLabelling, Candidate, HostChange
from support.engine.world import World
from support.errors import NotRun, SuiteError
from support.kube.kinds import NODE, PRIORITY_CLASS, Object, annotations_of, labels_of, name_of
from support.kube.nfd_keys import BOOKKEEPING, bears_nfd
from support.kube.nfd_metadata import metadata_of
from support.kube.nodes import RECONFIGURED, taints_of
from support.node.record import record_of

DELETE_NODE = permit("", "nodes", "create delete")
COPY = "nodespec.test/node-copy"  # A label and an annotation of the PriorityClass that keeps the copy.


@dataclass(frozen=True)
class NodeDeletion(HostChange):
    """The need for a node whose Node object may be deleted, without losing its machine or its pods' network."""

    action: str = "deletes its Node object"

    def check_node(self, candidate: Candidate) -> None:
        super().check_node(candidate)
        node = candidate.target.node
        ties = [key for key in ("finalizers", "ownerReferences") if node["metadata"].get(key)]
        ties += [key for key in ("providerID", "podCIDR") if node["spec"].get(key)]
        if ties:
            raise NotRun(f"has {ties[0]}, so deleting its Node object could cost it its machine or its pods' network")
        if candidate.settings.config.get("registerNode") is False:
            raise NotRun("has a kubelet that does not register its node")
        about_nfd = any(isinstance(need, AboutLabelling) for need in candidate.needs)
        if about_nfd and bears_nfd(node) and not _has_the_runs_master(node):
            raise NotRun("is labelled by an installed NFD, whose labels the run would have to put back itself")
        require_dispensable(candidate.target.cluster, bystanders(candidate.target), self.action)


def _has_the_runs_master(node: Object) -> bool:
    return bool((record := record_of(node)) and record.nfd_master)


def copy_of(node: Object) -> Object:
    """Return what a new Node object would lack, apart from what the run's own NFD is to put back by itself.

    What an installed NFD has set is copied, since its master may not look at the new Node for an hour.
    """
    left_out = set()
    if _has_the_runs_master(node):
        left_out = {key for key in annotations_of(node) if key.startswith(f"{BOOKKEEPING}/")}
        left_out |= metadata_of(node).listed_keys

    def own(pairs: dict[str, str]) -> dict[str, str]:
        return {key: it for key, it in pairs.items() if key not in left_out}

    return {
        "name": name_of(node),
        "uid": node["metadata"]["uid"],
        "labels": own(labels_of(node)),
        "annotations": own(annotations_of(node)),
        "taints": [taint for taint in taints_of(node) if own({taint["key"]: ""})]
        + [RECONFIGURED] * is_reconfigured(node),
        "unschedulable": node["spec"].get("unschedulable"),
        "resources": own({name: it for name, it in node["status"].get("capacity", {}).items() if "/" in name}),
    }


def register_anew(world: World) -> None:
    """Delete the Node while its kubelet is stopped. A copy goes first into an object that a sweep deletes last."""
    target, cluster = world.target, world.cluster
    require_still_dispensable(target, NodeDeletion.action)

    def delete() -> None:
        node = cluster.refresh(target.node)
        metadata = {"labels": {COPY: "true"}, "annotations": {COPY: json.dumps(copy_of(node))}}
        keeper = PRIORITY_CLASS.manifest(world.workspace.name("nodespec"), metadata=metadata, value=PRIORITY)
        keeper = world.workspace.create(keeper)
        cluster.delete(node)
        if not _put_back(cluster, keeper):
            raise SuiteError(f"the kubelet of {target.name} did not register, so the run has made its Node object")

    target.kubelet.restart(lambda control: control.restart_after(delete))
    target.refresh()


def put_nodes_back(cluster: Cluster, run_id: str) -> None:
    for keeper in list(cluster.each(PRIORITY_CLASS, labels=f"{RUN_LABEL}={run_id},{COPY}=true")):
        _put_back(cluster, keeper)


def _put_back(cluster: Cluster, keeper: Object) -> bool:
    """Give the new Node what the copy has, and drop the copy. Return false if the run had to make the Node."""
    copy = json.loads(annotations_of(keeper)[COPY])
    found = cluster.watch(NODE, bool, Wait.KUBELET_RESTART, fields=f"metadata.name={copy['name']}")
    node = NODE.manifest(copy["name"])
    if not found:
        with suppress(ApiError):  # The kubelet may be first after all. Any other refusal shows below.
            cluster.create(node)
    if not found or found[0]["metadata"]["uid"] != copy["uid"]:

        def restored(current: Object) -> Object:
            taints = current.get("spec", {}).get("taints") or []
            keys = {(taint["key"], taint["effect"]) for taint in taints}
            lost = [taint for taint in copy["taints"] if (taint["key"], taint["effect"]) not in keys]
            metadata = {key: copy[key] | current["metadata"].get(key, {}) for key in ("labels", "annotations")}
            return {"metadata": metadata, "spec": {"taints": taints + lost, "unschedulable": copy["unschedulable"]}}

        capacity = cluster.update(node, restored).get("status", {}).get("capacity", {})
        if lost := {name: amount for name, amount in copy["resources"].items() if name not in capacity}:
            cluster.patch(node, {"status": {"capacity": lost}}, "status")
    cluster.delete(keeper)
    return bool(found)
