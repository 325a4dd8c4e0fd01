"""Matchers for a container's memory limit, its huge pages, and the NUMA nodes of its pages."""

from collections import Counter
from collections.abc import Callable, Iterator

from support.checks.locality import remote_pages, usable_memory
from support.cpu.allocation import Allocation
from support.cpu.cpulist import counted, format_list
from support.matchers.base import Expectation, Finding, about_container
from support.matchers.cpus import numa_nodes_of
from support.node.pages import Pages
from support.report.text import size
from support.subjects.memory.allocate import TOUCHED_MIB, PageAttempt

OUT_OF_PAGES = ("No space left on device", "Cannot allocate memory", "Out of memory")


def has_memory_limit(wanted: int, of_pod: bool = False) -> Expectation[Allocation]:
    whose = "the pod of container" if of_pod else "container"

    def limit_of(found: Allocation) -> int | None:
        return found.container.cgroup.pod_memory_limit if of_pod else found.container.cgroup.memory_limit

    def has(found: Allocation) -> str:
        return f"a memory limit of {size(limit)}" if (limit := limit_of(found)) else "no memory limit"

    def complaint(found: Allocation) -> str | None:
        return f"{whose} {found.title} has {has(found)}" if limit_of(found) != wanted else None

    expected = f"a {'pod' if of_pod else 'container'} with a memory limit of {size(wanted)}"
    return about_container(expected, "wrong-memory-limit", complaint, "pod's memory" if of_pod else "memory", has)


def got_its_pages() -> Expectation[PageAttempt]:
    def complaints(found: PageAttempt) -> Iterator[Finding]:
        if found.refusal:
            yield Finding("pages-refused", f"{found.container} cannot allocate {size(found.amount)}: {found.refusal}")

    return Expectation("the huge pages that it asked for", complaints, examined=lambda found: [found.container])


def was_refused_pages() -> Expectation[PageAttempt]:
    def complaints(found: PageAttempt) -> Iterator[str]:
        if not any(words in found.refusal for words in OUT_OF_PAGES):
            yield f"{found.container} has tried for {size(found.amount)} more: {found.refusal or 'it got them'}"

    return Expectation("no huge page beyond its limit", complaints, examined=lambda found: [found.container])


def has_local_pages(pages: Pages, huge: int) -> Expectation[Allocation]:
    """Match a container that has touched its memory and holds `huge` bytes of huge pages, all beside its CPUs."""
    resident, held = pages.resident or Counter(), pages.huge or Counter()

    def complaints(found: Allocation) -> Iterator[Finding | str]:
        if resident.total() < TOUCHED_MIB * 2**20 or held.total() < huge:
            yield f"it holds only {size(resident.total())} of memory and {size(held.total())} of huge pages"
        for what, remote in zip(("memory", "huge pages"), remote_pages(pages, numa_nodes_of(found)), strict=True):
            if remote:
                yield Finding("remote-pages", f"{size(remote)} of its {what} are elsewhere", found.snapshot.node)

    def opening(found: Allocation) -> str:
        return f"{found.title} has its CPUs on NUMA node {format_list(numa_nodes_of(found))}"

    expected = "pages on the NUMA node of the container's CPUs"
    return Expectation(expected, complaints, opening, examined=lambda found: [found.title])


def _memory_nodes(found: Allocation) -> str:
    return f"{found.title} {usable_memory(found.container)}"


def _about_memory_nodes(expected: str, complaint: Callable[[Allocation], str | None]) -> Expectation[Allocation]:
    return about_container(expected, "wrong-memory", complaint, "memory", lambda found: usable_memory(found.container))


def has_memory_nodes(count: int) -> Expectation[Allocation]:
    def complaint(found: Allocation) -> str | None:
        return _memory_nodes(found) if len(found.container.cgroup.memory_nodes) != count else None

    return _about_memory_nodes(f"the memory of {counted(count, 'NUMA node')}", complaint)


def has_other_memory_than(other: Allocation) -> Expectation[Allocation]:
    def complaint(found: Allocation) -> str | None:
        common = found.container.cgroup.memory_nodes & other.container.cgroup.memory_nodes
        return f"{_memory_nodes(found)}, and {_memory_nodes(other)}" if common else None

    return _about_memory_nodes(f"the memory of another NUMA node than {other.container.name}", complaint)
