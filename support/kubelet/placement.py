"""Searches for a place for a pod's containers. It tries every choice, and has nothing of the kubelet's allocators."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from support.kube.requests import effective_request

ANYWHERE = -1


@dataclass(frozen=True)
class Ask:
    """What one container needs of the resources that belong to a NUMA node."""

    name: str
    amounts: Mapping[str, int]
    role: str = "app"


@dataclass(frozen=True)
class Room:
    """What is free on a node."""

    free: Mapping[str, Mapping[int, int]]  # By resource and NUMA node.
    pooled: Collection[str] = ()  # The resources that a container may take from any NUMA nodes.

    def has(self, resource: str, numa_node: int) -> int:
        free = self.free.get(resource, {})
        return sum(free.values()) if numa_node == ANYWHERE else free.get(numa_node, 0)


def place(asks: Sequence[Ask], room: Room, numa_nodes: Iterable[int], together: bool) -> dict[str, int] | None:
    """Return a NUMA node for each container, or None if there is no such choice.

    The containers are in the order of their start. A placement that gives one container several NUMA nodes is not
    looked for, since whether the kubelet may use one depends on its policy.
    """
    choices = ((one,) * len(asks) for one in numa_nodes) if together else product(numa_nodes, repeat=len(asks))
    homes = next((homes for homes in choices if _fits(asks, homes, room)), None)
    return None if homes is None else {ask.name: home for ask, home in zip(asks, homes, strict=True)}


def _fits(asks: Sequence[Ask], homes: Sequence[int], room: Room) -> bool:
    asked: dict[tuple[str, int], list[tuple[str, int]]] = defaultdict(list)
    for ask, home in zip(asks, homes, strict=True):
        for name, amount in ask.amounts.items():
            asked[name, ANYWHERE if name in room.pooled else home].append((ask.role, amount))
    return all(effective_request(amounts) <= room.has(*where) for where, amounts in asked.items())
