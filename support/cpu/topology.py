"""How a node's online CPUs make up cores, sockets and NUMA nodes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from support.cpu.cpulist import Cpus, format_list, union


@dataclass(frozen=True)
class Core:
    cpus: Cpus
    numa_node: int
    socket: int


@dataclass(frozen=True)
class Topology:
    cores: tuple[Core, ...]  # In the order of their lowest CPU.
    numa_nodes: tuple[int, ...]  # Those without CPUs too.

    @cached_property
    def online(self) -> Cpus:
        return union(core.cpus for core in self.cores)

    @cached_property
    def cpus_by_numa_node(self) -> dict[int, Cpus]:
        """Only the NUMA nodes that have CPUs."""
        found = {n: union(core.cpus for core in self.cores if core.numa_node == n) for n in self.numa_nodes}
        return {numa_node: cpus for numa_node, cpus in found.items() if cpus}

    @property
    def threads(self) -> int:
        """Threads of a core as the kubelet counts them, which on a hybrid part is an average."""
        return len(self.online) // len(self.cores)

    @property
    def has_smt(self) -> bool:
        return self.threads > 1 and all(len(core.cpus) == self.threads for core in self.cores)

    def whole_cores(self, cpus: Cpus) -> list[Core]:
        return [core for core in self.cores if core.cpus <= cpus]

    def split_cores(self, cpus: Cpus) -> list[Core]:
        return [core for core in self.cores if core.cpus & cpus and core.cpus - cpus]

    def share_by_numa_node(self, cpus: Cpus) -> dict[int, int]:
        return {numa_node: len(cpus & own) for numa_node, own in self.cpus_by_numa_node.items()}

    def lowest(self, count: int) -> Cpus:
        """What a kubelet reserves when it is given an amount: the lowest cores of the smallest socket or NUMA node."""
        sockets = Counter(core.socket for core in self.cores for _ in core.cpus)
        sockets_hold_numa_nodes = len(sockets) < len(self.cpus_by_numa_node)

        def rank(core: Core) -> tuple[int, ...]:
            socket = (sockets[core.socket], core.socket)
            numa_node = (len(self.cpus_by_numa_node[core.numa_node]), core.numa_node)
            place = socket + numa_node if sockets_hold_numa_nodes else numa_node + socket
            return (*place, len(core.cpus), min(core.cpus))

        cores = sorted(self.cores, key=rank)
        return frozenset([cpu for core in cores for cpu in sorted(core.cpus)][:count])

    def summary(self) -> dict[str, str]:
        return {
            "online CPUs": format_list(self.online),
            "sockets": str(len({core.socket for core in self.cores})),
            "NUMA nodes": str(len(self.numa_nodes)),
            "cores": str(len(self.cores)),
            "threads per core": " or ".join(map(str, sorted({len(core.cpus) for core in self.cores}))),
        }
