"""Matchers for a container's memory limit, its huge pages, and the NUMA nodes of its pages."""

from collections import Counter
from collections.abc import Iterator

from support.checks.locality import remote_pages, usable_memory
from support.cpu.allocation import Allocation
from support.cpu.cpulist import counted, format_list
from support.kube.kinds import Object
from support.matchers.base import Expectation, Finding
from support.matchers.cpus import numa_nodes_of
from support.report.text import size
from support.subjects.memory.allocate import TOUCHED_MIB, PageAttempt, PagePlacement
from support.workloads.matchers import pod_that

OUT_OF_PAGES = ("No space left on device", "Cannot allocate memory", "Out of memory")


def _title(found: Allocation) -> list[str]:
    return [found.title]


def has_memory_limit(wanted: int, of_pod: bool = False) -> Expectation[Allocation]:
    whose = "the pod of container" if of_pod else "container"

    def complaints(found: Allocation) -> Iterator[Finding]:
        limit = found.container.cgroup.pod_memory_limit if of_pod else found.container.cgroup.memory_limit
        if limit != wanted:
            has = f"a memory limit of {size(limit)}" if limit else "no memory limit"
            yield Finding("wrong-memory-limit", f"{whose} {found.title} has {has}", found.snapshot.node)

    expected = f"a {'pod' if of_pod else 'container'} with a memory limit of {size(wanted)}"
    return Expectation(expected, complaints, examined=_title)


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


def has_local_pages(huge: int) -> Expectation[PagePlacement]:
    """Match a container that has touched its memory and holds `huge` bytes of huge pages, all beside its CPUs."""

    def complaints(found: PagePlacement) -> Iterator[Finding | str]:
        home, node = numa_nodes_of(found.allocation), found.allocation.snapshot.node
        resident, held = found.pages.resident or Counter(), found.pages.huge or Counter()
        if resident.total() < TOUCHED_MIB * 2**20 or held.total() < huge:
            yield f"it holds only {size(resident.total())} of memory and {size(held.total())} of huge pages"
        for what, remote in zip(("memory", "huge pages"), remote_pages(found.pages, home), strict=True):
            if remote:
                yield Finding("remote-pages", f"{size(remote)} of its {what} are elsewhere", node)

    def opening(found: PagePlacement) -> str:
        return f"{found.allocation.title} has its CPUs on NUMA node {format_list(numa_nodes_of(found.allocation))}"

    expected = "pages on the NUMA node of the container's CPUs"
    return Expectation(expected, complaints, opening, examined=lambda found: [found.allocation.title])


def _memory_nodes(found: Allocation) -> str:
    return f"{found.title} {usable_memory(found.container)}"


def has_memory_nodes(count: int) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[Finding]:
        if len(found.container.cgroup.memory_nodes) != count:
            yield Finding("wrong-memory", _memory_nodes(found), found.snapshot.node)

    return Expectation(f"the memory of {counted(count, 'NUMA node')}", complaints, examined=_title)


def has_other_memory_than(other: Allocation) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[Finding]:
        if found.container.cgroup.memory_nodes & other.container.cgroup.memory_nodes:
            yield Finding("wrong-memory", f"{_memory_nodes(found)}, and {_memory_nodes(other)}", found.snapshot.node)

    return Expectation(f"the memory of another NUMA node than {other.container.name}", complaints, examined=_title)


def was_refused_its_memory() -> Expectation[Object]:
    """Match a pod that the memory manager has rejected, or the topology manager on its hints."""

    def holds(pod: Object) -> bool:
        status = pod["status"]
        own = status.get("reason") == "UnexpectedAdmissionError" and "[memorymanager]" in status.get("message", "")
        return status.get("phase") == "Failed" and (own or status.get("reason") == "TopologyAffinityError")

    return pod_that("the memory manager has rejected", holds)
