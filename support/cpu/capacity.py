"""How many CPUs a node can still pin."""

from collections.abc import Sequence
from dataclasses import dataclass

from support.cpu.cpulist import Cpus, counted
from support.cpu.topology import Core, Topology


@dataclass(frozen=True)
class CpuCapacity:
    """The CPUs of a node that are free to pin, after the reservation and other people's pods."""

    topology: Topology
    reserved: Cpus
    held_by_others: Cpus = frozenset()
    whole_cores_only: bool = False
    unrequested: int | None = None  # The millicpus that other people's requests leave, where that is known.

    @property
    def free(self) -> Cpus:
        return self.topology.online - self.reserved - self.held_by_others

    @property
    def free_cores(self) -> list[Core]:
        return self.topology.whole_cores(self.free)

    @property
    def pinnable(self) -> Cpus:
        if self.whole_cores_only:
            return frozenset(cpu for core in self.free_cores for cpu in core.cpus)
        return self.free

    @property
    def admissible(self) -> int:
        """The number of pinnable CPUs that one pod can request without being rejected as OutOfcpu."""
        if self.unrequested is None:
            return len(self.pinnable)
        step = self.topology.threads if self.whole_cores_only else 1
        return min(len(self.pinnable), self.unrequested // 1000 // step * step)

    def lacks_cores_for(self, counts: Sequence[int]) -> str | None:
        """Return why containers with these CPU counts cannot each have free cores to themselves. None if they can."""
        cores = sum(-(-count // self.topology.threads) for count in counts)
        if cores > len(self.free_cores):
            return f"needs {counted(cores, 'free physical core')} and has {len(self.free_cores)}"
        return None
