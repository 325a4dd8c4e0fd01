"""The sums by which a kubelet admits a pod. Which CPUs or NUMA nodes it would choose is in model/."""

from collections.abc import Iterable, Mapping
from decimal import Decimal

from support.cpu.topology import Topology
from support.kube.kinds import Object
from support.kube.requests import requested
from support.kubelet.settings import KubeletSettings
from support.quantities import quantity

Resources = Mapping[str, Decimal]  # By name. CPUs are counted whole, and `pods` is a resource too.


def allocatable(node: Object) -> dict[str, Decimal]:
    """Return what the Node says that pods can have."""
    return {name: quantity(amount) for name, amount in node["status"].get("allocatable", {}).items()}


def allocatable_cpu(topology: Topology, settings: KubeletSettings) -> Decimal:
    """Return the CPU that pods can have under these settings, which the kubelet need not have yet."""
    return len(topology.online) - Decimal(settings.reserved_millicpus) / 1000


def demand(pod: Object, resource: str) -> Decimal:
    return Decimal(1) if resource == "pods" else requested(pod, resource)


def left_by(pods: Iterable[Object], room: Resources) -> dict[str, Decimal]:
    """Return what the pods leave of each resource. It is negative where they have more than there is."""
    left = dict(room)
    for pod in pods:
        left = {name: amount - demand(pod, name) for name, amount in left.items()}
    return left


def out_of(pod: Object, room: Resources) -> str | None:
    """Return the first resource of which the pod needs more than there is. It never lacks what it does not request."""
    return first_lacking({name: demand(pod, name) for name in room}, room)


def first_lacking(demands: Resources, room: Resources) -> str | None:
    """Return the first of the demands that exceeds the room. A resource that `room` does not name is not checked."""
    return next((name for name, it in demands.items() if name in room and it > max(room[name], Decimal(0))), None)
