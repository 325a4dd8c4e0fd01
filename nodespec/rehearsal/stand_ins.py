"""The pods and the devices that stand on the clone for those of the node."""

from collections.abc import Iterator
from dataclasses import dataclass

from lab import catalog
from nodespec.rehearsal.scale import Scale
from support.cluster.pods import IDLE, container, pod_title
from support.kube.kinds import POD, Object
from support.kube.requests import containers_by_role
from support.kubelet.model.applicant import Applicant, Claim, is_extended
from support.node.devices import AssignedDevice, as_the_kernel_has_it, device_checkpoint_in
from support.node.reading import Reading

Devices = dict[str, list[AssignedDevice]]  # By resource.
IMAGE = catalog.built_name(catalog.BUSYBOX)


@dataclass(frozen=True)
class StandIn:
    """A pod of the clone, which asks for what one of the node's does. It is bound to the clone later."""

    title: str  # Of the node's pod.
    uid: str  # Likewise.
    manifest: Object
    runs: bool  # Otherwise the kubelet only admits it.


def devices_of(node: Reading, pods: dict[str, Object]) -> Devices:
    """Return the devices of each resource that a pod has, in the order in which the containers are to get them."""
    if not (checkpoint := device_checkpoint_in(node.files)):
        return {}
    keys = [(uid, each["name"]) for uid, pod in pods.items() for _, each in containers_by_role(pod["spec"])]
    found: dict[str, dict[str, AssignedDevice]] = {}
    for device in (each for key in keys for each in checkpoint.assigned.get(key, [])):
        found.setdefault(device.resource, {}).setdefault(device.id, device)
    for resource, known in found.items():
        tells_numa_nodes = any(each.numa_node is not None for each in known.values())
        for free in (AssignedDevice(resource, each, None) for each in checkpoint.healthy.get(resource, [])):
            known.setdefault(free.id, as_the_kernel_has_it(node.files, free) if tells_numa_nodes else free)
    return {resource: list(known.values()) for resource, known in found.items()}


def stand_ins_of(pods: dict[str, Object], devices: Devices, scale: Scale) -> Iterator[StandIn]:
    """Those that concern a manager of the kubelet will run, and one other. The rest would only take time."""
    has_plain_one = False
    for number, (uid, pod) in enumerate(pods.items(), 1):
        applicant = Applicant(pod)
        is_managed = any(name in devices or not is_extended(name) for name in applicant.managed)
        runs = pod["status"].get("phase") == "Running" and (is_managed or not has_plain_one)
        has_plain_one |= runs and not is_managed
        spec = _as_it_is(uid, applicant, devices, scale) if is_managed else _in_one(applicant, scale)
        spec |= {"schedulerName": "none", "hostNetwork": True, "terminationGracePeriodSeconds": 1}
        spec |= {"automountServiceAccountToken": False, "enableServiceLinks": False}
        if not runs:
            spec["volumes"] = [{"name": "never", "configMap": {"name": "absent-on-purpose"}}]
            spec["containers"][0]["volumeMounts"] = [{"name": "never", "mountPath": "/never"}]
        yield StandIn(pod_title(pod), uid, POD.manifest(f"stand-in-{number}", spec=spec), runs)


def _in_one(applicant: Applicant, scale: Scale) -> Object:
    """Return the spec of a pod of which only the sum of the requests counts."""
    requests = {name: it for name, it in applicant.requests.items() if name != "pods" and not is_extended(name)}
    amounts = {name: _text(name, scale.amount(name, amount)) for name, amount in requests.items()}
    return {"containers": [container("pod", IMAGE, resources=_resources(amounts, guaranteed=False))]}


def _as_it_is(uid: str, applicant: Applicant, devices: Devices, scale: Scale) -> Object:
    spec: Object = {"initContainers": [], "containers": []}
    for claim, (role, real) in zip(applicant.claims, containers_by_role(applicant.pod["spec"]), strict=True):
        asked = Applicant({"spec": {"containers": [real]}}).requests
        resources = _resources(dict(_amounts(uid, claim, asked, devices, scale)), guaranteed=bool(claim.memory))
        own = container(claim.name, IMAGE, ["true"] if role == "init" else IDLE, resources=resources)
        own |= {"restartPolicy": "Always"} if role == "sidecar" else {}
        spec["containers" if role == "app" else "initContainers"].append(own)
    return spec


def _amounts(uid: str, claim: Claim, asked: Object, devices: Devices, scale: Scale) -> Iterator[tuple[str, str]]:
    for name, amount in asked.items():
        if name in devices:
            yield name, str(amount)
        elif name == "cpu" and claim.cpus:
            yield name, str(len(scale.cpus.of(scale.cpus.held[uid, claim.name])))
        elif name == "cpu":
            millicpus = scale.amount(name, amount)
            yield name, _text(name, millicpus - (millicpus % 1000 == 0))  # A whole number would get it pinned.
        elif name != "pods" and not is_extended(name):
            yield name, _text(name, (scale.limit if claim.memory else scale.amount)(name, amount))


def _text(resource: str, amount: int) -> str:
    return f"{amount}m" if resource == "cpu" else str(amount)


def _resources(amounts: dict[str, str], guaranteed: bool) -> Object:
    """A limit that is scaled down would only end the container, so it has none that it can do without."""
    unlimited = {"ephemeral-storage"} | (set() if guaranteed else {"cpu", "memory"})
    return {"requests": amounts, "limits": {name: it for name, it in amounts.items() if name not in unlimited}}
