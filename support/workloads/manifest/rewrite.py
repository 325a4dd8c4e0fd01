"""Turns a manifest's objects into ones that a run may create.

A run creates a workload's pod itself, and not its controller. That would replace a pod which the kubelet rejects
again and again, also after the run had died, and so hide the rejection.
"""

import copy
from collections.abc import Iterable

from support.cluster.pods import pod_manifest
from support.cluster.workspace import Workspace
from support.kube.kinds import POD, Object
from support.settings import CoreSettings
from support.workloads.manifest.contents import Manifest, template_of
from support.workloads.manifest.documents import Written

_SET_BY_ADMISSION = ("nodeName", "priority", "preemptionPolicy", "ephemeralContainers", "overhead", "schedulingGates")
_RUNS_OWN = ("priorityClassName", "terminationGracePeriodSeconds")
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_OUTSIDE_ADDRESSES = ("externalIPs", "loadBalancerIP", "loadBalancerClass", "loadBalancerSourceRanges")
_NODE_PORTS = ("externalTrafficPolicy", "healthCheckNodePort", "allocateLoadBalancerNodePorts")


def pod_of(workspace: Workspace, manifest: Manifest, workload: Written, node: str, ordinal: int = 0) -> Object:
    """Return a pod of the workload that can run only on this node, with the run's priority class."""
    template = copy.deepcopy(template_of(workload))
    spec = {key: value for key, value in template["spec"].items() if key not in _SET_BY_ADMISSION}
    ours = pod_manifest(workspace, workload.name[:40].rstrip("-."), [], "workload")
    spec |= {key: ours["spec"][key] for key in _RUNS_OWN}
    for key in ("tolerations", "imagePullSecrets"):
        spec[key] = spec.get(key, []) + ours["spec"][key]
    for container in (*spec.get("initContainers", []), *spec["containers"]):
        if container["image"] == CoreSettings.model_fields["image"].default:
            container["image"] = workspace.settings.image
    _confine(spec, node)
    spec["volumes"] = volumes_of(manifest, workload)
    if workload.kind == "StatefulSet":
        spec["hostname"] = f"{workload.name}-{ordinal}"
        spec |= {"subdomain": name} if (name := workload.body["spec"].get("serviceName")) else {}
    metadata = _metadata(template.get("metadata", {}))
    metadata["labels"] = metadata.get("labels", {}) | ours["metadata"]["labels"]
    if workspace.settings.namespace and workspace.anchor:
        # Somebody's ReplicaSet would adopt a pod with its labels that has no controller, and delete one as surplus.
        metadata["ownerReferences"] = [workspace.anchor | {"controller": True}]
    return POD.manifest(ours["metadata"]["name"], metadata=metadata, spec=spec)


def rival_objects(earlier: Iterable[Manifest], manifest: Manifest) -> str | None:
    """Describe an object of the manifest that an earlier one has too, with other contents. No value is quoted."""
    known = {str(written): (each.path, written) for each in earlier for written in each.supporting}
    for written in (each for each in manifest.supporting if str(each) in known):
        path, other = known[str(written)]
        if supporting_object(written, "") != supporting_object(other, ""):  # As a run would make them.
            text = f"the {written} differs from that in {path}, and a scenario has one namespace. Rename one of them"
            return str(written.mistake(("metadata", "name"), text))
    return None


def supporting_object(written: Written, namespace: str) -> Object:
    """Return an object such as a ConfigMap, for the run's namespace."""
    obj = copy.deepcopy({key: value for key, value in written.body.items() if key != "status"})
    obj["metadata"] = {"name": written.name, **_metadata(obj["metadata"])}
    if written.kind == "Service":
        _keep_inside(obj.get("spec", {}))
    for subject in obj.get("subjects", []) if written.kind == "RoleBinding" else ():
        if subject["kind"] == "ServiceAccount":
            subject["namespace"] = namespace
    return obj


def _metadata(written: Object) -> Object:
    """Return the labels and annotations. An exported object has more, such as its namespace, owner and finalizers."""
    return {key: written[key] for key in ("labels", "annotations") if key in written}


def _confine(spec: Object, node: str) -> None:
    """Add the node's name to each term of the pod's own required affinity, so that both must hold."""
    required = spec.setdefault("affinity", {}).setdefault("nodeAffinity", {}).setdefault(_REQUIRED, {})
    required["nodeSelectorTerms"] = required.get("nodeSelectorTerms") or [{}]
    for term in required["nodeSelectorTerms"]:
        term.setdefault("matchFields", []).append({"key": "metadata.name", "operator": "In", "values": [node]})


def volumes_of(manifest: Manifest, workload: Written) -> list[Object]:
    """Return the pod's volumes, with an ephemeral one for each claim. Kubernetes deletes the claim with the pod."""
    written = template_of(workload)["spec"].get("volumes", [])
    claims = {each["metadata"]["name"]: each for each in workload.body["spec"].get("volumeClaimTemplates", [])}
    claims |= {
        volume["name"]: manifest.claims[volume["persistentVolumeClaim"]["claimName"]].body
        for volume in written
        if "persistentVolumeClaim" in volume and volume["name"] not in claims
    }
    volumes = [volume for volume in written if volume["name"] not in claims]
    for name, claim in claims.items():
        fresh = {key: value for key, value in claim.get("spec", {}).items() if key not in ("volumeName", "selector")}
        volumes.append({"name": name, "ephemeral": {"volumeClaimTemplate": {"spec": fresh}}})
    return volumes


def _keep_inside(spec: Object) -> None:
    """Make a Service one that has no address outside the cluster, and takes none that is in use."""
    headless = spec.get("clusterIP") == "None"
    for key in (*_OUTSIDE_ADDRESSES, *_NODE_PORTS, *(() if headless else ("clusterIP", "clusterIPs"))):
        spec.pop(key, None)
    if spec.get("type") in ("NodePort", "LoadBalancer"):
        spec["type"] = "ClusterIP"
    for port in spec.get("ports", []):
        port.pop("nodePort", None)
