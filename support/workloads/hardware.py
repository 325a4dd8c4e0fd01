"""What scenarios ask of a node's processors."""

from collections.abc import Callable
from dataclasses import dataclass

from support.cpu.cpulist import Cpus, union
from support.cpu.topology import Topology
from support.engine.needs import CONSENT, Candidate, Condition, Need
from support.errors import NodeLacks, NotRun
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import REJECTING
from support.node.target import TargetNode


def _can_spread(candidate: Candidate) -> bool:
    """Return whether the NUMA nodes are of one size, with enough free cores to test spreading over all of them.

    Each needs more cores than there are NUMA nodes. Otherwise a request for all but one core of each would fit into
    fewer NUMA nodes.
    """
    topology, capacity = candidate.target.topology, candidate.capacity
    sizes = {len(cpus) for cpus in topology.cpus_by_numa_node.values()}
    cores = min(sizes) // topology.threads
    free = topology.share_by_numa_node(union(core.cpus for core in capacity.free_cores))
    return len(sizes) == 1 and cores > len(free) and min(free.values()) >= (cores - 1) * topology.threads


def _built_with(lack: str, present: Callable[[Topology], bool]) -> Condition:
    return Condition(lack, lambda candidate: present(candidate.target.topology), inherent=True)


SMT = _built_with("lacks simultaneous multithreading, with as many threads on each core", lambda it: it.has_smt)
SEVERAL_NUMA_NODES = _built_with("has CPUs in only one NUMA node", lambda it: len(it.cpus_by_numa_node) > 1)
TWO_NUMA_NODES = _built_with(
    "does not have exactly two NUMA nodes", lambda it: len(it.numa_nodes) == len(it.cpus_by_numa_node) == 2
)
UNEVEN_CORES = _built_with("has cores of one size", lambda it: it.is_uneven)
UNEVEN_DISTANCES = _built_with(
    "has no NUMA nodes that are closer to each other than others are",
    lambda it: len({far for (one, other), far in it.distances.items() if one != other}) > 1,
)
SPLIT_SOCKETS = _built_with(
    "does not have several sockets of several NUMA nodes each",
    lambda it: 1 < it.sockets <= len(it.cpus_by_numa_node) // 2,
)
SEVERAL_L3_CACHES = _built_with(
    "has no more L3 caches than NUMA nodes", lambda it: len(it.l3_caches) > len(it.cpus_by_numa_node)
)
A_FREE_L3_CACHE = Condition(
    "has no L3 cache without reserved or pinned CPUs",
    lambda candidate: any(cpus <= candidate.capacity.free for cpus in candidate.target.topology.l3_caches),
)
ROOM_TO_SPREAD = Condition(
    "lacks NUMA nodes of one size, with more cores each than there are NUMA nodes and all but one free",
    _can_spread,
)
A_FREE_NUMA_NODE = Condition(
    "has no NUMA node without reserved or pinned CPUs",
    lambda candidate: any(
        cpus <= candidate.capacity.free for cpus in candidate.target.topology.cpus_by_numa_node.values()
    ),
)


def _a_thread_of_two_cores(topology: Topology) -> Cpus:
    return frozenset(min(core.cpus) for core in topology.cores[:2]) if len(topology.cores) > 1 else Cpus()


NEARLY_ALL = "all but one core of each NUMA node"
RESERVATIONS: dict[str, Callable[[Topology], Cpus]] = {
    "one whole core": lambda topology: topology.cores[0].cpus,
    "one core of each NUMA node": lambda topology: union(
        {core.numa_node: core.cpus for core in reversed(topology.cores)}.values()
    ),
    "one thread of each of two cores": _a_thread_of_two_cores,
    NEARLY_ALL: lambda topology: (
        topology.online - union({core.numa_node: core.cpus for core in topology.cores}.values())
    ),
}


@dataclass(frozen=True)
class Reservation(Need):
    """The need for a kubelet that reserves one of the CPU sets in RESERVATIONS."""

    which: str

    def requirement(self, target: TargetNode) -> KubeletRequirement:
        if self.which == NEARLY_ALL and not (target.disposable or target.workspace.settings.as_is):
            raise NotRun(f"{CONSENT}, and the scenario reserves {self.which}")
        cpus = RESERVATIONS[self.which](target.topology)
        if not cpus:
            raise NodeLacks(f"has too few cores to reserve {self.which}")
        left = target.topology.whole_cores(target.topology.online - cpus)
        if self.which == NEARLY_ALL and any(len(core.cpus) != target.topology.threads for core in left):
            raise NodeLacks(f"has cores of different sizes, so reserving {self.which} leaves no known amount free")
        return KubeletRequirement(reservation=cpus)


class LenientTopologyPolicy(Need):
    """The need for a topology policy that lets a pod of any size through to the CPU manager."""

    def requirement(self, target: TargetNode) -> KubeletRequirement:
        """Require none if the kubelet has or had one that rejects. A restart begins from the settings that it had."""
        policies = {target.kubelet.settings.topology_policy, target.kubelet.original_settings.topology_policy}
        return KubeletRequirement(topology_policy=None if policies.isdisjoint(REJECTING) else "none")
