"""How a node's online CPUs make up cores, sockets and NUMA nodes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from support.cpu.cpulist import Cpus, format_list, union


@dataclass(frozen=True)
class Core:
    """A physical core: its online CPUs (hardware threads), NUMA node and socket."""

    cpus: Cpus
    numa_node: int
    socket: int


@dataclass(frozen=True)
class Topology:
    """A node's cores and NUMA nodes."""

    cores: tuple[Core, ...]  # In the order of their lowest CPU.
    numa_nodes: tuple[int, ...]  # Includes those without CPUs.
    memoryless: frozenset[int] = frozenset()  # The NUMA nodes that have no memory.
    l3_caches: tuple[Cpus, ...] = field(default=(), compare=False)  # The online CPUs that share each.
    distances: Mapping[tuple[int, int], int] = field(default_factory=dict, compare=False)  # Between NUMA nodes.

    @cached_property
    def online(self) -> Cpus:
        return union(core.cpus for core in self.cores)

    @cached_property
    def cpus_by_numa_node(self) -> dict[int, Cpus]:
        """The online CPUs of each NUMA node. NUMA nodes without CPUs are left out."""
        found = {n: union(core.cpus for core in self.cores if core.numa_node == n) for n in self.numa_nodes}
        return {numa_node: cpus for numa_node, cpus in found.items() if cpus}

    @property
    def threads(self) -> int:
        """The threads per core as the kubelet counts them: the average, rounded down, if cores differ in size."""
        return len(self.online) // len(self.cores)

    @property
    def numa_node_size(self) -> int:
        """The number of online CPUs in the largest NUMA node."""
        return max(map(len, self.cpus_by_numa_node.values()))

    @property
    def sockets(self) -> int:
        return len({core.socket for core in self.cores})

    @property
    def first_with_memory(self) -> int:
        """The lowest NUMA node with memory. One without CPUs comes last, since its memory may be a device's."""
        return min(self.numa_nodes, key=lambda n: (n in self.memoryless, n not in self.cpus_by_numa_node, n))

    @property
    def has_smt(self) -> bool:
        return self.threads > 1 and all(len(core.cpus) == self.threads for core in self.cores)

    @property
    def is_uneven(self) -> bool:
        return len({len(core.cpus) for core in self.cores}) > 1

    def whole_cores(self, cpus: Cpus) -> list[Core]:
        return [core for core in self.cores if core.cpus <= cpus]

    def numa_nodes_of(self, cpus: Cpus) -> frozenset[int]:
        return frozenset(numa_node for numa_node, own in self.cpus_by_numa_node.items() if own & cpus)

    def split_cores(self, cpus: Cpus) -> list[Core]:
        return [core for core in self.cores if core.cpus & cpus and core.cpus - cpus]

    def share_by_numa_node(self, cpus: Cpus) -> dict[int, int]:
        return {numa_node: len(cpus & own) for numa_node, own in self.cpus_by_numa_node.items()}

    def lowest(self, count: int) -> Cpus:
        """Return the CPUs that a kubelet reserves when it is given a count instead of a list.

        They are the lowest cores of the smallest socket or NUMA node. The kubelet takes whole NUMA nodes, then whole
        cores of the average size, and then single threads.
        """
        taken = Cpus()
        for numa_node in dict.fromkeys(core.numa_node for core in self._in_packing_order(self.online)):
            if len(taken) + len(self.cpus_by_numa_node[numa_node]) <= count:
                taken |= self.cpus_by_numa_node[numa_node]
        for core in self._in_packing_order(self.online - taken):
            if len(core.cpus) == self.threads and len(taken) + self.threads <= count:
                taken |= core.cpus
        rest = [cpu for core in self._in_packing_order(self.online - taken) for cpu in sorted(core.cpus)]
        return taken.union(rest[: count - len(taken)])

    def _in_packing_order(self, free: Cpus) -> list[Core]:
        """Return the free cores, starting with those whose socket and NUMA node have the fewest free CPUs."""
        cores = self.whole_cores(free)
        sockets = Counter(core.socket for core in cores for _ in core.cpus)
        numa_nodes = self.share_by_numa_node(free)
        sockets_hold_numa_nodes = self.sockets < len(numa_nodes)

        def rank(core: Core) -> tuple[int, ...]:
            socket = (sockets[core.socket], core.socket)
            numa_node = (numa_nodes[core.numa_node], core.numa_node)
            place = socket + numa_node if sockets_hold_numa_nodes else numa_node + socket
            return (*place, len(core.cpus), min(core.cpus))

        return sorted(cores, key=rank)

    def summary(self) -> dict[str, str]:
        return {
            "online CPUs": format_list(self.online),
            "sockets": str(self.sockets),
            "NUMA nodes": str(len(self.numa_nodes)),
            "cores": str(len(self.cores)),
            "threads per core": " or ".join(map(str, sorted({len(core.cpus) for core in self.cores}))),
        }
