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

    def lacks_numa_nodes_for(
        self, counts: Sequence[int], may_span: bool = False, scope: str = "container"
    ) -> str | None:
        """Return why containers with these CPU counts, in order, do not each fit in one NUMA node. None if they do.

        With `may_span`, one that is larger than any NUMA node has to fit in as few as its size allows.
        `scope` is "pod" if the counts are those of whole pods.
        """
        left = self.topology.share_by_numa_node(self.pinnable)
        largest = self.topology.numa_node_size

        def lack(placed: int, wanted: str) -> str:
            if not placed:
                return f"has no {wanted}, as its topology manager demands"
            fit = f"has room for {placed} of the {len(counts)} pinned {scope}s"
            return f"{fit}: the next finds no {wanted}, as its topology manager demands"

        for placed, count in enumerate(counts):
            if may_span and count > largest:
                roomiest = sorted(left, key=lambda numa_node: -left[numa_node])[: -(-count // largest)]
                if sum(left[numa_node] for numa_node in roomiest) < count:
                    return lack(placed, f"{counted(len(roomiest), 'NUMA node')} with {counted(count, 'free CPU')}")
                left |= dict.fromkeys(roomiest, 0)
                continue
            fitting = [numa_node for numa_node, free in left.items() if free >= count]
            if not fitting:
                return lack(placed, f"NUMA node with {counted(count, 'free CPU')}")
            left[fitting[0]] -= count
        return None
