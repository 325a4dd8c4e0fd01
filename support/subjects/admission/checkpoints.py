"""What the kubelet has booked for some pods, according to its checkpoints."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from support.cpu.cpulist import Cpus, parse_list, union
from support.node.checkpoints import MEMORY, assignments_in, checkpoint_in
from support.node.devices import DEVICES, AssignedDevice
from support.node.files import NodeFiles
from support.node.probe import Probe
from support.node.target import TargetNode

CHECKPOINTS = Probe(Path(__file__).with_name("checkpoints.sh"), lambda files: files)
Holder = tuple[str, str]  # A pod's uid and a container's name.


@dataclass(frozen=True)
class Block:
    """Memory or huge pages that are booked on some NUMA nodes."""

    resource: str
    size: int
    numa_nodes: frozenset[int]


@dataclass(frozen=True)
class Bookings:
    """The CPUs, memory and devices of each container."""

    cpus: Mapping[Holder, Cpus]
    memory: Mapping[Holder, list[Block]]
    devices: Mapping[Holder, list[AssignedDevice]]
    shared_pool: Cpus  # With the CPUs of pods that have gone, which the kubelet frees before it admits another.


def bookings_in(files: NodeFiles, kubelet_root: str, pods: Collection[str]) -> Bookings:
    """Return the bookings of the pods with these uids."""
    assignments = assignments_in(files, kubelet_root)
    stale = union(cpus for pod, held in assignments.items() if pod not in pods for cpus in held.values())
    entries = checkpoint_in(files, kubelet_root, MEMORY).get("entries") or {}
    devices = DEVICES.of(files)
    return Bookings(
        cpus={(pod, name): cpus for pod in pods for name, cpus in assignments.get(pod, {}).items()},
        memory={
            (pod, name): [Block(each["type"], each["size"], frozenset(each["numaAffinity"])) for each in blocks]
            for pod in pods
            for name, blocks in entries.get(pod, {}).items()
        },
        devices={holder: held for holder, held in (devices.assigned if devices else {}).items() if holder[0] in pods},
        shared_pool=parse_list(checkpoint_in(files, kubelet_root).get("defaultCpuSet", "")) | stale,
    )


def read_bookings(target: TargetNode, pods: Collection[str]) -> Bookings:
    files = target.inspector.read([CHECKPOINTS, DEVICES])
    return bookings_in(files, target.inspector.checkpoint_folder, pods)
