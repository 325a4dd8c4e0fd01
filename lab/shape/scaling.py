"""Scales a machine down, and keeps the differences that an allocator can see."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction

from lab.shape.model import Shape

L3_CACHES_KEPT = 2  # Of each NUMA node in a socket, apart from those that have a further kind of core.
Core = list[int]


def scaled(shape: Shape, most_cpus: int) -> Shape:
    """Return the shape with at most this many CPUs, or else with the fewest that show all of its kinds of core.

    Every socket and NUMA node stays. Cores that are alike shrink in proportion, and the CPUs keep their order.
    """
    return replace(shape, cpus=tuple(shape.cpus[number] for number in kept_cpus(shape, most_cpus)))


def kept_cpus(shape: Shape, most_cpus: int, uses: Sequence[Hashable] = ()) -> list[int]:
    """Return the CPUs that `scaled` keeps. Given what each CPU is used for, cores are alike only if that is."""
    if len(shape.cpus) <= most_cpus:
        return list(range(len(shape.cpus)))
    groups = _groups(shape, uses or [None] * len(shape.cpus))

    def kept(share: Fraction) -> list[int]:
        return sorted(cpu for cores in groups for core in cores[: max(1, int(len(cores) * share))] for cpu in core)

    shares = {Fraction(count, size) for size in set(map(len, groups)) for count in range(size + 1)}
    share = next((each for each in sorted(shares, reverse=True) if len(kept(each)) <= most_cpus), Fraction(0))
    return kept(share)


def _groups(shape: Shape, uses: Sequence[Hashable]) -> list[list[Core]]:
    """Group the cores that are alike and share an L3 cache and a NUMA node. Caches that add nothing are left out."""
    groups = defaultdict(list)
    caches: dict[tuple[int, int], set[int]] = defaultdict(set)
    kinds: dict[tuple[int, int], set[tuple[bool, ...]]] = defaultdict(set)
    for core in shape.cores:
        cpu = shape.cpus[core[0]]
        place, kind = (cpu.socket, cpu.numa_node), tuple(sorted(shape.cpus[number].online for number in core))
        if cpu.l3 in caches[place] or len(caches[place]) < L3_CACHES_KEPT or kind not in kinds[place]:
            caches[place].add(cpu.l3)
            kinds[place].add(kind)
            groups[place, cpu.l3, kind, tuple(uses[number] for number in core)].append(core)
    return list(groups.values())
