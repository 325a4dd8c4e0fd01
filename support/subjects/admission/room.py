"""What a node has free for a pod, and what the pod needs of it, under the kubelet's settings."""

from collections import Counter
from collections.abc import Mapping

from support.cpu.capacity import CpuCapacity
from support.cpu.cpulist import union
from support.kubelet.placement import Ask, Room, place
from support.kubelet.settings import REJECTING, STRICT_RESERVATION, KubeletSettings
from support.subjects.admission.checkpoints import Bookings
from support.workloads.request import PodRequest

CPU = "cpu"
Amounts = Mapping[str, Mapping[int, int]]  # By resource and NUMA node.


def asks_of(pod: PodRequest, settings: KubeletSettings, capacity: CpuCapacity) -> list[Ask]:
    """Return what the kubelet's managers have to find for each container, in the order of their start."""
    guaranteed = pod.qos == "guaranteed"
    asks = []
    for each in sorted(pod.containers, key=lambda container: container.role == "app"):
        amounts = each.devices
        if guaranteed and settings.policy == "static":
            amounts[CPU] = each.millicpus(capacity).whole_cpus
        if guaranteed and settings.memory_policy == "Static":
            amounts |= each.huge_pages | {"memory": each.memory}
        asks.append(Ask(each.name, amounts, each.role))
    return asks


def room_in(settings: KubeletSettings, capacity: CpuCapacity, supplies: Amounts, booked: Bookings) -> Room:
    """Return what is certainly free. Whatever is booked counts as taken, even for an init container that has ended."""
    left = CpuCapacity(capacity.topology, capacity.reserved, union(booked.cpus.values()), capacity.whole_cores_only)
    free = {name: Counter(amounts) for name, amounts in supplies.items()}
    free[CPU] = Counter(capacity.topology.share_by_numa_node(left.pinnable))
    for block in (block for blocks in booked.memory.values() for block in blocks):
        for numa_node in block.numa_affinity:
            free.setdefault(block.type, Counter())[numa_node] -= block.size
            if len(block.numa_affinity) > 1:  # By design, NUMA nodes that one container spans take no smaller one.
                free.setdefault("memory", Counter())[numa_node] = 0
    for device in {device for devices in booked.devices.values() for device in devices}:
        free.setdefault(device.resource, Counter())[device.numa_node or 0] -= 1
    pooled = [] if settings.topology_policy in REJECTING else [name for name in free if name == CPU or "/" in name]
    return Room({name: dict(+amounts) for name, amounts in free.items()}, pooled)


def placement_of(
    pod: PodRequest, settings: KubeletSettings, capacity: CpuCapacity, supplies: Amounts, booked: Bookings
) -> dict[str, int] | None:
    """Return a NUMA node for each container if the kubelet has to admit the pod, and else None."""
    asks, room = asks_of(pod, settings, capacity), room_in(settings, capacity, supplies, booked)
    topology, counts = capacity.topology, [each.amounts.get(CPU, 0) for each in asks]
    if capacity.whole_cores_only and any(
        count % topology.threads or (count and topology.is_uneven) for count in counts
    ):
        return None
    if STRICT_RESERVATION in settings.options and any(counts) and sum(counts) >= sum(room.free[CPU].values()):
        return None  # A kubelet may keep the last CPU for the shared pool.
    together = settings.topology_scope == "pod" and settings.topology_policy != "none"
    return place(asks, room, topology.numa_nodes, together)
