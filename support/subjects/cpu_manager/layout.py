"""Matchers for how a container's CPUs lie among caches, sockets and NUMA nodes."""

from collections.abc import Callable, Iterator
from itertools import combinations, product

from support.cpu.allocation import Allocation
from support.cpu.cpulist import Cpus, format_list, named, union
from support.cpu.topology import Topology
from support.matchers.base import Expectation
from support.matchers.cpus import about_cpus, numa_nodes_of


def _within_one(what: str, kind: str, groups: Callable[[Topology], list[Cpus]]) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[str]:
        parts = [part for group in groups(found.topology) if (part := group & found.cpus)]
        if len(parts) != 1:
            yield f"{' and '.join(map(named, parts))} are each of another {what}"

    return about_cpus(f"CPUs of one {what}", complaints, kind)


def is_in_one_l3_cache() -> Expectation[Allocation]:
    return _within_one("L3 cache", "split-cache", lambda topology: list(topology.l3_caches))


def is_in_one_socket() -> Expectation[Allocation]:
    def sockets(topology: Topology) -> list[Cpus]:
        numbers = sorted({core.socket for core in topology.cores})
        return [union(core.cpus for core in topology.cores if core.socket == number) for number in numbers]

    return _within_one("socket", "split-socket", sockets)


def is_on_the_closest_numa_nodes(free: Cpus) -> Expectation[Allocation]:
    """Match a container whose NUMA nodes are as close as any others, as many, that had enough of the `free` CPUs."""

    def complaints(found: Allocation) -> Iterator[str]:
        topology, own = found.topology, numa_nodes_of(found)
        room = topology.share_by_numa_node(free)

        def distance(group: frozenset[int]) -> int:
            return sum(topology.distances[pair] for pair in product(group, group))

        groups = map(frozenset, combinations(room, len(own)))
        fitting = [group for group in groups if sum(map(room.__getitem__, group)) >= len(found.cpus)]
        if distance(best := min(fitting, key=distance, default=own)) < distance(own):
            yield f"that is on NUMA nodes {format_list(own)}, and {format_list(best)} are closer and had room"

    return about_cpus("CPUs of the closest NUMA nodes that had room", complaints, "distant-numa-nodes")
