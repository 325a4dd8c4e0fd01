"""Matchers for a container's CPUs and memory nodes. Every mismatch includes a picture of the node's CPUs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from support.checks.exclusive import overlaps, trespasses
from support.checks.locality import misplaced_memory, usable_memory
from support.checks.whole_cores import splits
from support.cpu.allocation import Allocation
from support.cpu.cpulist import Cpus, counted, format_list, named
from support.cpu.drawing import cpu_map, draw
from support.cpu.packing import why_not_tightest
from support.matchers.base import Expectation, Finding, of_container
from support.node.grants import grant_of


def _placement(found: Allocation) -> str:
    """Return `CPUs 2-3 of NUMA node 0, memory of NUMA node 0`."""
    homes, memory = numa_nodes_of(found), found.container.cgroup.memory_nodes
    cpus = named(found.cpus) + (f" of NUMA node {format_list(homes)}" if homes else "")
    return f"{cpus}, memory of NUMA node {format_list(memory)}" if memory else cpus


def _about_placement(expected: str, complaints: Callable[[Allocation], Iterable[Finding]]) -> Expectation[Allocation]:
    return Expectation(
        expected,
        complaints,
        observed=lambda found: [of_container(found, "cpuset", _placement(found), expected)],
        found=lambda found: f"container {found.title} has {named(found.cpus)}",
        examined=lambda found: [found.title],
    )


def about_cpus(
    expected: str, complaints: Callable[[Allocation], Iterable[Finding | str]], kind: str = "wrong-cpus"
) -> Expectation[Allocation]:
    """Return a matcher that also checks the processes' affinity. Complaints in plain text get the kind `kind`."""

    def with_affinity(found: Allocation) -> Iterator[Finding]:
        node = found.snapshot.node
        yield from (Finding(kind, each, node) if isinstance(each, str) else each for each in complaints(found))
        if not (found.affinity <= found.cpus if found.may_bind_threads else found.affinity == found.cpus):
            yield Finding("wrong-affinity", f"the affinity of its processes is {named(found.affinity)}", node)

    matcher = _about_placement(expected, with_affinity)
    return replace(matcher, picture=lambda found: draw(cpu_map(found.snapshot, found.container)))


def unpinned(found: Allocation) -> Iterator[Finding]:
    if not found.container.pinned:
        why = "that takes the static CPU policy, and whole CPUs in a Guaranteed pod"
        other = grant_of(found.container).why_shared
        text = f"it is not pinned, because {other}" if other else f"the kubelet has not pinned it: {why}"
        yield Finding("not-pinned", text, found.snapshot.node)


def is_pinned() -> Expectation[Allocation]:
    return _about_placement("a pinned container", unpinned)


def intrusions(found: Allocation) -> Iterator[str]:
    """Describe each other container that may run on this container's CPUs."""
    return map(str, _overlaps(found))


def _overlaps(found: Allocation) -> Iterator[Finding]:
    for neighbour, common in overlaps(found):
        shared = "shared-overlap" if found.snapshot.unreserved_pool else "overlap-from-empty-pool"
        kind = "pinned-overlap" if neighbour.pinned else shared
        yield Finding(kind, f"{neighbour.name} may run on {named(common)} too", found.snapshot.node)


def is_pinned_to(count: int) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[Finding | str]:
        if len(found.cpus) != count:
            yield f"that is {counted(len(found.cpus))}"
        uneven = found.topology.is_uneven and found.cpus <= found.topology.online
        for text in trespasses(found):
            yield Finding("reserved-on-uneven-cores", text, found.snapshot.node) if uneven else text

    return about_cpus(f"exactly {counted(count)}, online and not reserved", complaints)


def has_no_company() -> Expectation[Allocation]:
    return about_cpus("CPUs that no other container may use", _overlaps)


def is_whole_cores(spare: int = 0) -> Expectation[Allocation]:
    """Match a pinned container whose CPUs form whole cores, apart from at most `spare` split cores."""

    def complaints(found: Allocation) -> Iterator[Finding | str]:
        yield from unpinned(found)
        if len(split := list(splits(found))) > spare:
            yield from split

    apart = f", apart from {counted(spare, 'core')}" if spare else ""
    return about_cpus(f"CPUs that form whole physical cores{apart}", complaints, "split-core")


def is_packed_tightly(free: Cpus, numa_aligned: bool) -> Expectation[Allocation]:
    """Match a container whose CPUs are tightly packed, given the `free` CPUs that the kubelet could choose from."""

    def complaints(found: Allocation) -> Iterator[str]:
        if why := why_not_tightest(found.topology, found.cpus, free, numa_aligned):
            yield from splits(found)
            yield why

    return about_cpus("CPUs that form whole physical cores, apart from any left over", complaints, "split-core")


def is_one_thread_of_each_core() -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[str]:
        for core in found.topology.cores:
            if len(together := core.cpus & found.cpus) > 1:
                yield f"{named(together)} are threads of one core"

    return about_cpus("CPUs that are each on a different core", complaints, "same-core")


def is_the_shared_pool(with_reserved: bool, after_init: Cpus = frozenset()) -> Expectation[Allocation]:
    """Match a container that has exactly the shared pool.

    `after_init` are the CPUs that init containers had. Lacking those is a separate kind of finding.
    """

    def complaints(found: Allocation) -> Iterator[Finding | str]:
        node = found.snapshot
        if pinned := found.cpus & node.pinned:
            yield f"it has the pinned {named(pinned)}"
        missing = node.topology.online - node.pinned - found.cpus
        if with_reserved or node.reserved_by_list:
            barred = Cpus() if with_reserved else node.reserved
            for kind, lost, whose in (
                ("lost-cpus", missing - barred - after_init, ""),
                ("lost-init-cpus", (missing - barred) & after_init, " and an init container had"),
            ):
                if lost:
                    yield Finding(kind, f"it lacks {named(lost)}, which no running container holds{whose}", node.node)
            if found.cpus & barred:
                yield f"it has the reserved {named(found.cpus & barred)}"
        elif missing & after_init and len(missing - after_init) == len(node.reserved):
            why = f"it lacks {named(missing & after_init)}, which no running container holds and an init container had"
            yield Finding("lost-init-cpus", why, node.node)
        elif len(missing) != len(node.reserved):
            yield f"that leaves {named(missing)} for a reservation of {counted(len(node.reserved))}"

    which = "not pinned, the reserved ones included" if with_reserved else "neither pinned nor reserved"
    return about_cpus(f"every online CPU that is {which}", complaints)


def is_on(cpus: Cpus, whose: str) -> Expectation[Allocation]:
    return about_cpus(f"{named(cpus)}, {whose}", lambda found: [""] if found.cpus != cpus else [])


def _about_numa(expected: str, holds: Callable[[Allocation, dict[int, int]], bool]) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[str]:
        if not holds(found, shares := found.topology.share_by_numa_node(found.cpus)):
            yield "that is " + " and ".join(f"{count} from NUMA node {number}" for number, count in shares.items())

    return about_cpus(expected, complaints, "wrong-numa-nodes")


def is_spread_evenly() -> Expectation[Allocation]:
    return _about_numa("as many CPUs from each NUMA node", lambda _, shares: len(set(shares.values())) == 1)


def fills_a_numa_node() -> Expectation[Allocation]:
    return _about_numa(
        "every CPU of one NUMA node, before any of another",
        lambda found, _: any(cpus <= found.cpus for cpus in found.topology.cpus_by_numa_node.values()),
    )


def spans_numa_nodes(count: int) -> Expectation[Allocation]:
    expected = f"CPUs of exactly {counted(count, 'NUMA node')}"
    return _about_numa(expected, lambda _, shares: sum(map(bool, shares.values())) == count)


def is_beside(other: Allocation) -> Expectation[Allocation]:
    home = numa_nodes_of(other)
    expected = f"CPUs of NUMA node {format_list(home)} alone, where {other.container.name} is"
    return _about_numa(expected, lambda found, _: len(home) == 1 and numa_nodes_of(found) == home)


def numa_nodes_of(found: Allocation) -> frozenset[int]:
    return found.topology.numa_nodes_of(found.cpus)


def has_memory_of(numa_nodes: frozenset[int]) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[str]:
        if found.container.cgroup.memory_nodes != numa_nodes:
            yield f"it {usable_memory(found.container)}"

    return about_cpus(f"the memory of NUMA node {format_list(numa_nodes)}", complaints, "wrong-memory")


def has_only_memory_of(home: frozenset[int]) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[str]:
        for each in misplaced_memory(found.container, home, found.snapshot.topology):
            yield f"it {each}" if isinstance(each, str) else each.text

    return about_cpus(f"the memory of NUMA node {format_list(home)}", complaints, "wrong-memory")
