"""What the kubelet has booked for some pods, according to its checkpoints."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from support.cpu.cpulist import Cpus, union
from support.kubelet.checkpoints import Block, CpuCheckpoint, MemoryCheckpoint
from support.node.devices import DEVICES, AssignedDevice
from support.node.probe import SCRIPTS, Probe
from support.node.target import TargetNode

CHECKPOINTS = Probe(SCRIPTS / "checkpoints.sh", lambda files: files)
Holder = tuple[str, str]  # A pod's uid and a container's name.


@dataclass(frozen=True)
class Bookings:
    """The CPUs, memory and devices of each container."""

    cpus: Mapping[Holder, Cpus]
    memory: Mapping[Holder, list[Block]]
    devices: Mapping[Holder, list[AssignedDevice]]
    shared_pool: Cpus  # With the CPUs of pods that have gone, which the kubelet frees before it admits another.


def read_bookings(target: TargetNode, pods: Collection[str]) -> Bookings:
    """Return the bookings of the pods with these uids."""
    files, kubelet_root = target.inspector.read(CHECKPOINTS, DEVICES), target.inspector.checkpoint_folder
    cpu, memory = CpuCheckpoint.read(files, kubelet_root), MemoryCheckpoint.read(files, kubelet_root)
    assignments, entries = cpu.entries if cpu else {}, memory.entries if memory else {}
    stale = union(cpus for pod, held in assignments.items() if pod not in pods for cpus in held.values())
    devices = DEVICES.of(files)
    return Bookings(
        cpus={(pod, name): cpus for pod in pods for name, cpus in assignments.get(pod, {}).items()},
        memory={(pod, name): blocks for pod in pods for name, blocks in entries.get(pod, {}).items()},
        devices={holder: held for holder, held in (devices.assigned if devices else {}).items() if holder[0] in pods},
        shared_pool=(cpu.default_cpu_set if cpu else Cpus()) | stale,
    )
