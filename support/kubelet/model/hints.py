"""The topology manager: each manager offers groups of NUMA nodes, and a policy merges the offers into one hint."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import combinations

from support.cpu.cpulist import format_list
from support.cpu.topology import Topology
from support.kubelet.model.verdicts import (
    MISALIGNED,
    Rejected,
    Unknown,
    amount_text,
    at_most_free,
    numa_text,
    width_text,
)
from support.kubelet.settings import KubeletSettings

Group = frozenset[int]  # Of NUMA nodes.
MOST_NUMA_NODES = 10  # Each further one doubles the groups, for the kubelet too.


def require_few(numa_nodes: Sequence[int]) -> None:
    if len(numa_nodes) > MOST_NUMA_NODES:
        raise Unknown(f"{len(numa_nodes)} NUMA nodes are too many to search: the limit is {MOST_NUMA_NODES}")


@lru_cache(maxsize=256)
def groups(numa_nodes: tuple[int, ...], width: int | None = None) -> Sequence[Group]:
    """Return the groups of this width, or of every width, in the order of the kubelet's liking."""
    require_few(numa_nodes)
    widths = [width] if width else range(1, len(numa_nodes) + 1)
    return [group for each in widths for group in sorted(map(Group, combinations(numa_nodes, each)), key=_mask)]


def _mask(group: Group) -> int:
    return sum(1 << numa_node for numa_node in group)


def least_width(numa_nodes: tuple[int, ...], could_hold: Callable[[Group], bool]) -> int:
    """Return how many NUMA nodes a request needs on an empty node. Only groups of that width are preferred."""
    return next((len(group) for group in groups(numa_nodes) if could_hold(group)), len(numa_nodes))


@dataclass(frozen=True)
class Hint:
    """The NUMA nodes from which the managers take first. None leaves them free."""

    group: Group | None = None
    preferred: bool = False


@dataclass(frozen=True)
class Offer:
    """The groups in which a manager has room for one resource. They are tried only as far as a policy needs."""

    what: str
    numa_nodes: tuple[int, ...]
    width: int
    fits: Callable[[Group], bool]
    lack: Callable[[int], str]  # Why no group of a width fits, in words that follow a container's name.
    also_prefers: Callable[[Group], bool] | None = None

    def fitting(self) -> Iterator[Group]:
        return filter(self.fits, groups(self.numa_nodes))

    def preferred(self) -> list[Group]:
        if self.also_prefers:
            return [group for group in self.fitting() if len(group) == self.width or self.also_prefers(group)]
        return list(filter(self.fits, groups(self.numa_nodes, self.width)))


def offer_of_units(
    resource: str,
    count: int,
    numa_nodes: tuple[int, ...],
    installed: Callable[[Group], int],
    free: Callable[[Group], int],
    reused: Sequence[Group],
) -> Offer:
    """Return the offer of CPUs or devices. A group must reach each place where an init container has left some."""
    what = amount_text(resource, count)

    def reaches(group: Group) -> bool:
        return all(place & group for place in reused)

    def lack(width: int) -> str:
        most = max(map(free, filter(reaches, groups(numa_nodes, width))), default=None)
        needs = f"needs {what} on {width_text(width)}"
        if not reused:
            return f"{needs}, and {at_most_free(width, str(most)) if most else 'none is free'}"
        held = f"{needs}, and is held to {numa_text(Group().union(*reused))} by what an init container had"
        return held if most is None else f"{held}. There it can have {most}"

    width = least_width(numa_nodes, lambda group: installed(group) >= count)
    return Offer(what, numa_nodes, width, lambda group: free(group) >= count and reaches(group), lack)


def merged(offers: Sequence[Offer], topology: Topology, settings: KubeletSettings) -> Hint:
    """Return the hint for a container or a pod. Raises Rejected if the policy accepts none."""
    policy, everywhere = settings.topology_policy, Group(topology.numa_nodes)
    single = policy == "single-numa-node"
    preferred = [[] if single and each.width > 1 else each.preferred() for each in offers]

    def rank(group: Group) -> tuple[int, int, int]:
        pairs = [(one, other) for one in group for other in group] if settings.prefers_closest and not single else []
        if not all(pair in topology.distances for pair in pairs):
            raise Unknown("the kubelet prefers the closest NUMA nodes, and their distances could not be read")
        return len(group), sum(topology.distances[pair] for pair in pairs), _mask(group)

    if common := set.intersection(*map(set, preferred)) if offers else {everywhere}:
        best = min(common, key=rank)
        return Hint(None if single and best == everywhere else best, preferred=True)
    if policy != "best-effort":
        raise Rejected(MISALIGNED, _misalignment(offers, preferred, single))
    return Hint(_best_overlap(offers, everywhere, rank))


def _best_overlap(offers: Sequence[Offer], everywhere: Group, rank: Callable[[Group], tuple[int, int, int]]) -> Group:
    """Return the overlap of one group from each offer that is as wide as the widest need, or else just narrower."""
    fitting = [found for each in offers if (found := list(each.fitting()))]
    wanted = max((len(each[0]) for each in fitting), default=0)
    masks = [list(map(_mask, each)) for each in fitting]
    overlaps = reduce(lambda so_far, more: {a & b for a in so_far for b in more}, masks, {_mask(everywhere)}) - {0}
    found = [Group(number for number in everywhere if mask >> number & 1) for mask in overlaps]
    return min(found, key=lambda it: (len(it) > wanted, abs(len(it) - wanted), rank(it)), default=everywhere)


def _misalignment(offers: Sequence[Offer], preferred: Sequence[Sequence[Group]], single: bool) -> str:
    for offer, own in zip(offers, preferred, strict=True):
        if not own:
            return offer.lack(1 if single else offer.width)
    if len({each.width for each in offers}) > 1:
        widths = dict.fromkeys(f"{width_text(each.width)} for {each.what}" for each in offers)
        return f"needs {' and '.join(widths)}, and the restricted policy demands the same ones for all"
    places = dict.fromkeys(
        f"for {offer.what} only on NUMA node{'s' * (offer.width > 1)} {' or '.join(map(format_list, own))}"
        for offer, own in zip(offers, preferred, strict=True)
        if len(own) != len(groups(offer.numa_nodes, offer.width))
    )
    return f"finds room {', and '.join(places)}"
