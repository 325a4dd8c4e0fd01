"""Which CPUs the static policy picks from those that are free. Later pods find what it has left."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, cycle

from support.cpu.cpulist import Cpus, union
from support.cpu.topology import Core, Topology
from support.kubelet.model.hints import require_few
from support.kubelet.model.verdicts import NO_ALLOCATION, Rejected, Unknown
from support.kubelet.settings import WHOLE_CORES, KubeletSettings

ACROSS_NUMA, ACROSS_CORES = "distribute-cpus-across-numa", "distribute-cpus-across-cores"
BY_CACHE = "prefer-align-cpus-by-uncorecache"


@dataclass(frozen=True, eq=False)
class CpuChooser:
    """The static policy's way of choosing, on one machine and with one kubelet's options."""

    topology: Topology
    settings: KubeletSettings

    @cached_property
    def options(self) -> frozenset[str]:
        return self.settings.options

    @cached_property
    def sockets(self) -> dict[int, Cpus]:
        numbers = {core.socket for core in self.topology.cores}
        return {n: union(core.cpus for core in self.topology.cores if core.socket == n) for n in numbers}

    def reserved(self) -> Cpus:
        """Return the CPUs that the static policy keeps from pinned containers. Given only an amount, it chooses."""
        count = math.ceil(self.settings.reserved_millicpus / 1000)
        return self.settings.reserved_list or self.choose(self.topology.online, min(count, len(self.topology.online)))

    def choose(self, free: Cpus, count: int) -> Cpus:
        """Return `count` of the free CPUs, which must be enough. Where cores differ in size, some may not be free."""
        if count <= 0:
            return Cpus()
        if ACROSS_NUMA in self.options and (portions := self._portions(free, count)):
            taken = Cpus()
            for numa_node, portion in portions:
                taken |= self._packed(free & self.topology.cpus_by_numa_node[numa_node] - taken, portion)
            if len(taken) != count:
                raise Rejected(NO_ALLOCATION, f"meets an error in the kubelet's own count of CPUs, with {ACROSS_NUMA}")
            return taken
        return self._packed(free, count)

    def _packed(self, free: Cpus, count: int) -> Cpus:
        """Take the largest units first, each only if all of it is wanted."""
        pick = _Pick(free, count)
        levels = [self._whole_sockets, self._whole_numa_nodes]
        for level in levels if self._sockets_hold_numa_nodes else reversed(levels):
            pick.take_each(level(pick.free))
        if BY_CACHE in self.options and pick.wanted > 0:
            self._take_by_cache(pick)
        if ACROSS_CORES not in self.options and pick.wanted > 0:
            # It counts a core as free if as many threads are free as the average core has.
            threads = self.topology.threads
            pick.take_each([core.cpus for core in self._cores(pick.free) if len(core.cpus & pick.free) == threads])
        if pick.wanted > 0:
            pick.take(Cpus(self._threads(pick.free)[: pick.wanted]))
        return pick.taken

    @cached_property
    def _sockets_hold_numa_nodes(self) -> bool:
        return len(self.sockets) < len(self.topology.cpus_by_numa_node)

    @cached_property
    def _cores_by_place(self) -> dict[tuple[int, int], list[Core]]:
        found: dict[tuple[int, int], list[Core]] = {}
        for core in self.topology.cores:
            found.setdefault((core.socket, core.numa_node), []).append(core)
        return found

    @cached_property
    def _cpus_by_place(self) -> dict[tuple[int, int], Cpus]:
        return {place: union(core.cpus for core in cores) for place, cores in self._cores_by_place.items()}

    def _places(self, free: Cpus) -> list[tuple[int, int]]:
        """Return each socket and NUMA node that have a free CPU in common, the fullest first."""

        def rank(place: tuple[int, int]) -> tuple[int, ...]:
            socket = len(self.sockets[place[0]] & free), place[0]
            numa_node = len(self.topology.cpus_by_numa_node[place[1]] & free), place[1]
            return socket + numa_node if self._sockets_hold_numa_nodes else numa_node + socket

        return sorted((place for place, cpus in self._cpus_by_place.items() if not cpus.isdisjoint(free)), key=rank)

    def _numa_nodes(self, free: Cpus) -> list[int]:
        return list(dict.fromkeys(numa_node for _, numa_node in self._places(free)))

    def _sockets(self, free: Cpus) -> list[Cpus]:
        return [self.sockets[number] for number in dict.fromkeys(socket for socket, _ in self._places(free))]

    def _whole_numa_nodes(self, free: Cpus) -> list[Cpus]:
        return [cpus for number in self._numa_nodes(free) if (cpus := self.topology.cpus_by_numa_node[number]) <= free]

    def _whole_sockets(self, free: Cpus) -> list[Cpus]:
        average = len(self.topology.online) // len(self.sockets)
        return [cpus for cpus in self._sockets(free) if len(cpus & free) == average]

    def _cores(self, free: Cpus) -> Iterator[Core]:
        for place in self._places(free):
            cores = (core for core in self._cores_by_place[place] if not core.cpus.isdisjoint(free))
            yield from sorted(cores, key=lambda core: len(core.cpus & free))

    def _threads(self, free: Cpus) -> list[int]:
        units = self._sockets(free) if ACROSS_CORES in self.options else [core.cpus for core in self._cores(free)]
        return [cpu for cpus in units for cpu in sorted(cpus & free)]

    @cached_property
    def _all_caches(self) -> list[Cpus]:
        """The kubelet sees only an L3 cache that is not just one NUMA node's, and otherwise takes the socket for it."""
        caches, sockets = set(self.topology.l3_caches), set(self.sockets.values())
        if caches <= sockets:
            return list(sockets)
        if self.topology.is_uneven or len(set(map(len, caches))) > 1:
            raise Unknown(f"{BY_CACHE} is not modelled for cores or L3 caches of different sizes")
        return list(sockets if len(min(caches)) == self.topology.numa_node_size else caches)

    def _caches(self, free: Cpus) -> list[Cpus]:
        fullest = sorted(self._all_caches, key=lambda cpus: (len(cpus & free), min(cpus)))
        numa_nodes = [self.topology.cpus_by_numa_node[number] & free for number in self._numa_nodes(free)]
        return [cache for cpus in numa_nodes for cache in fullest if cache & cpus]

    def _take_by_cache(self, pick: "_Pick") -> None:
        """Take whole caches, and then the first cores of a cache if they have just what is still wanted."""
        threads, average = self.topology.threads, len(self.topology.online) // len(self._all_caches)
        takes_half_cores = self.settings.minor >= 34
        for cache in self._caches(pick.free):
            if pick.wanted >= average:
                pick.take_each([each for each in self._caches(pick.free) if each <= pick.free])
            if pick.wanted <= 0:
                return
            cores = [cpus for core in self.topology.cores if (cpus := core.cpus & cache & pick.free)]
            cpus = union(cores[: math.ceil(pick.wanted / threads) if takes_half_cores else pick.wanted // threads])
            if takes_half_cores and pick.wanted % 2 and threads > 1 and len(cpus) > pick.wanted:
                cpus -= {max(cpus)}
            if len(cpus) == pick.wanted:
                pick.take(cpus)

    def _portions(self, free: Cpus, count: int) -> list[tuple[int, int]]:
        """Return each NUMA node with a number of CPUs to take from it, or nothing if no even spread is possible.

        The spread is over as few NUMA nodes as it can be, and over those which leave the free CPUs most even.
        """
        step = self.topology.threads if WHOLE_CORES in self.options else 1
        if count % step:
            return []
        left = {number: len(self.topology.cpus_by_numa_node[number] & free) for number in self._numa_nodes(free)}
        require_few(list(left))
        steps_in_each = math.ceil(math.ceil(len(self.topology.online) / step) / len(self.topology.cpus_by_numa_node))
        for width in range(math.ceil(count / step / steps_in_each), min(count // step, len(left)) + 1):
            spreads = [each for chosen in combinations(left, width) for each in _spreads(chosen, left, count, step)]
            if spreads:
                return min(spreads, key=lambda portions: _unevenness(left, portions))
        return []


class _Pick:
    """A choice in the making."""

    def __init__(self, free: Cpus, wanted: int) -> None:
        self.free, self.wanted, self.taken = free, wanted, Cpus()

    def take(self, cpus: Cpus) -> None:
        self.free, self.wanted, self.taken = self.free - cpus, self.wanted - len(cpus), self.taken | cpus

    def take_each(self, units: Sequence[Cpus]) -> None:
        for cpus in units:
            if len(cpus) <= self.wanted:
                self.take(cpus)


def _spreads(chosen: Sequence[int], left: Mapping[int, int], count: int, step: int) -> Iterator[list[tuple[int, int]]]:
    """Yield each way to give these NUMA nodes equal shares, and to deal out the rest among some of them."""
    share = count // len(chosen) // step * step
    spare = {number: (left[number] - share) // step for number in chosen}
    rest, equal = (count - share * len(chosen)) // step, [(number, share) for number in chosen]
    if min(spare.values()) < 0:
        return
    if not rest:
        yield equal
        return
    roomy = [number for number in chosen if spare[number]]
    for takers in (each for width in range(len(roomy), 0, -1) for each in combinations(roomy, width)):
        if sum(spare[number] for number in takers) >= rest:
            turns, dealt = cycle(takers), list[tuple[int, int]]()
            while len(dealt) < rest:
                if dealt.count((number := next(turns), step)) < spare[number]:
                    dealt.append((number, step))
            yield equal + dealt


def _unevenness(left: Mapping[int, int], portions: Sequence[tuple[int, int]]) -> int:
    """Return the standard deviation of what stays free, in thousandths, since the kubelet rounds it to those."""
    after = dict(left)
    for number, portion in portions:
        after[number] -= portion
    mean = round(sum(after.values()) / len(after), 3)
    return round(1000 * math.sqrt(sum((each - mean) ** 2 for each in after.values()) / len(after)))
