"""What a manifest file holds: pods to run, objects that they need, and objects to leave out."""

from dataclasses import dataclass, field
from functools import cache, reduce
from pathlib import Path

from support.errors import BadInput
from support.kube.kinds import Object, annotations_of
from support.quantities import is_quantity, quantity
from support.userfile import suggestion
from support.workloads.manifest.documents import Written, objects_in, pods_in
from support.workloads.manifest.schema import check_fields

_TEMPLATE = ("spec", "template")
# The kinds that make pods: each one's apiVersion, and where it describes its pod.
WORKLOADS: dict[str, tuple[str, tuple[str, ...]]] = {
    "Pod": ("v1", ()),
    **dict.fromkeys(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), ("apps/v1", _TEMPLATE)),
    "ReplicationController": ("v1", _TEMPLATE),
    "Job": ("batch/v1", _TEMPLATE),
    "CronJob": ("batch/v1", ("spec", "jobTemplate", *_TEMPLATE)),
}
CLAIM = "PersistentVolumeClaim"
# What a pod may need in order to start. None of these starts a pod or takes traffic from outside the cluster.
BUILT_IN = {
    **dict.fromkeys(("ConfigMap", "Secret", "ServiceAccount", "Service", CLAIM), "v1"),
    **dict.fromkeys(("Role", "RoleBinding"), "rbac.authorization.k8s.io/v1"),
}
ADD_ONS = ("NetworkAttachmentDefinition", "ResourceClaimTemplate")
_CLAIM_TEMPLATE = ("resource.k8s.io/v1", "ResourceClaimTemplate")
CLUSTER_WIDE = """
    APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding CustomResourceDefinition
    DeviceClass FlowSchema IngressClass MutatingWebhookConfiguration Node PersistentVolume PriorityClass
    PriorityLevelConfiguration ResourceSlice RuntimeClass StorageClass ValidatingAdmissionPolicy
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass
""".split()  # noqa: SIM905


@dataclass
class Manifest:
    """The objects of one file, sorted by what a run does with them."""

    path: Path
    workloads: list[Written] = field(default_factory=list)
    claims: dict[str, Written] = field(default_factory=dict)  # Each pod that mounts one gets a claim of its own.
    supporting: list[Written] = field(default_factory=list)
    others: list[Written] = field(default_factory=list)  # These are not created.
    hooks: list[Written] = field(default_factory=list)  # Nor are these.


def template_of(workload: Written) -> Object:
    """Return the metadata and the spec of the workload's pod."""
    return reduce(lambda holder, key: holder.get(key, {}), WORKLOADS[workload.kind][1], workload.body)


def refusal_of_cluster_wide(written: Written) -> BadInput:
    return written.mistake(("kind",), f"{written} is cluster-wide, and a run would not own it. Take it out of the file")


@cache
def read_manifest(path: Path) -> Manifest:
    """Read a file, once in a run. Raises BadInput with the file, line and cause of its first mistake."""
    manifest, seen = Manifest(path), set()
    for written in objects_in(path):
        if written.kind in CLUSTER_WIDE:
            raise refusal_of_cluster_wide(written)
        if written.kind == "Namespace":
            continue
        if _is_idle_hook(_checked(written)):
            manifest.hooks.append(written)
            continue
        if str(written) in seen:
            raise written.mistake(("metadata", "name"), f"{written} is in the file twice")
        seen.add(str(written))
        if _is_built_in(written) and written.kind in WORKLOADS:
            manifest.workloads.append(written)
        elif written.kind == CLAIM:
            manifest.claims[written.name] = written
        elif _is_built_in(written) or written.kind in ADD_ONS:
            manifest.supporting.append(written)
        else:
            manifest.others.append(written)
            manifest.workloads += map(_checked, pods_in(written))
    if not manifest.workloads:
        raise _refusal_without_pods(manifest)
    for workload in manifest.workloads:
        _check_pod(workload, manifest)
    return manifest


def _refusal_without_pods(manifest: Manifest) -> BadInput:
    lack = "the file has no Pod, Deployment, StatefulSet, DaemonSet or Job"
    for each in manifest.others:
        if not _is_custom(each) and (hint := suggestion(each.kind, WORKLOADS)):
            return each.mistake(("kind",), lack + hint)
    for each in filter(_is_custom, manifest.others):
        advice = "If its operator makes pods, give one of them: kubectl get pod NAME -o yaml"
        return each.mistake(("kind",), f"{lack}, and the {each} has no whole pod template. {advice}")
    return BadInput(f"{manifest.path}:1: {lack}")


def _version_of(kind: str) -> str | None:
    return WORKLOADS[kind][0] if kind in WORKLOADS else BUILT_IN.get(kind)


def _is_custom(written: Written) -> bool:
    group = written.body["apiVersion"].rpartition("/")[0]
    return "." in group and not group.endswith(".k8s.io")


def _is_built_in(written: Written) -> bool:
    """Return whether the kind is one of ours, and not an operator's of the same name, such as Volcano's Job."""
    return bool(_version_of(written.kind)) and not _is_custom(written)


def _is_idle_hook(written: Written) -> bool:
    """Return whether this is a hook of Helm's that the installed release can do without."""
    annotations = annotations_of(written.body)
    events = str(annotations.get("helm.sh/hook", "")) if isinstance(annotations, dict) else ""
    return bool(events) and (written.kind in WORKLOADS or "install" not in events or any(pods_in(written)))


def _checked(written: Written) -> Written:
    """Return the object, with its fields checked if the Kubernetes client has a model of its kind."""
    if _is_built_in(written) and written.body["apiVersion"] != (version := _version_of(written.kind)):
        raise written.mistake(("apiVersion",), f"a {written.kind} has the apiVersion {version}")
    if _is_built_in(written) or (written.body["apiVersion"], written.kind) == _CLAIM_TEMPLATE:
        check_fields(written)
    return written


def _check_pod(workload: Written, manifest: Manifest) -> None:
    spec, keys = template_of(workload).get("spec", {}), (*WORKLOADS[workload.kind][1], "spec")
    if not spec.get("containers"):
        raise workload.mistake((*keys, "containers"), f"{workload} has no container")
    for group in ("initContainers", "containers"):
        for number, container in enumerate(spec.get(group, [])):
            _check_container(workload, container, (*keys, group, number))
    # A StatefulSet's claim template takes the place of the volume of its name.
    replaced = [each.get("metadata", {}).get("name") for each in workload.body["spec"].get("volumeClaimTemplates", [])]
    if None in replaced:
        raise workload.mistake(("spec", "volumeClaimTemplates", replaced.index(None)), "the claim has no metadata.name")
    for number, volume in enumerate(spec.get("volumes", [])):
        claim = volume.get("persistentVolumeClaim", {}).get("claimName")
        if claim is not None and claim not in manifest.claims and volume["name"] not in replaced:
            why = f"the claim {claim} is not in the file, and a run mounts nobody's data. Add it to the file"
            raise workload.mistake((*keys, "volumes", number, "persistentVolumeClaim"), why)


def _check_container(workload: Written, container: Object, keys: tuple[str | int, ...]) -> None:
    if not container.get("image"):
        raise workload.mistake((*keys, "image"), f"the container {container['name']} has no image")
    limits, requests = (container.get("resources", {}).get(side, {}) for side in ("limits", "requests"))
    for side, amounts in {"limits": limits, "requests": requests}.items():
        for name, amount in amounts.items():
            where = (*keys, "resources", side, name)
            if not is_quantity(amount):
                raise workload.mistake(where, f"{name}: {amount!r} is not a quantity, such as 2, 500m or 1Gi")
            if quantity(amount) > quantity(limits.get(name, amount)):
                raise workload.mistake(where, f"{name}: the request {amount} is above the limit {limits[name]}")
