"""How much memory and how many huge pages a container has, and where they are."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.subjects.memory import allocate
from support.subjects.memory import matchers as memory
from support.vocabulary import Context, given, then, when
from support.workloads.containers import Workloads
from support.workloads.matchers import was_refused_its_memory


@then("{who:Who} has a memory limit of {amount:Size}")
def container_has_limit(context: Context, who: str, amount: int) -> None:
    Workloads.of(context).check(who, memory.has_memory_limit(amount))


@then("the pod has a memory limit of {amount:Size}")
def pod_has_limit(context: Context, amount: int) -> None:
    Workloads.of(context).check("the container", memory.has_memory_limit(amount, of_pod=True))


@then("{who:Who} can allocate the huge pages that it asked for")
def can_allocate(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        assert_that(allocate.allocate_all(workloads, container), memory.got_its_pages())


@then("{who:Who} cannot allocate one huge page more")
def cannot_allocate_more(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        assert_that(allocate.allocate_one_more(workloads, container), memory.was_refused_pages())


@given("{who:Who} has allocated its huge pages on the first NUMA node")
def has_allocated(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        assert_that(allocate.allocate_all(workloads, container, on_first_cpu=True), memory.got_its_pages())


@when("{who:Who} allocates its huge pages and touches its memory")
def uses_memory(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        assert_that(allocate.allocate_all(workloads, container), memory.got_its_pages())
        allocate.touch_memory(workloads, container)


@then("the pages of {who:Who} are on the NUMA node of its CPUs")
def pages_are_local(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        huge = sum(container.request.huge_pages.values())
        pages = allocate.read_pages(workloads, container)
        assert_that(workloads.allocation(container), memory.has_local_pages(pages, huge))


@then("{who:Who} may use the memory of {count:d} NUMA node")
@then("{who:Who} may use the memory of {count:d} NUMA nodes")
def has_memory_nodes(context: Context, who: str, count: int) -> None:
    Workloads.of(context).check(who, memory.has_memory_nodes(count))


@then("{who:Who} has the memory of another NUMA node than {other:Who}")
def has_other_memory(context: Context, who: str, other: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(other):
        workloads.check(who, memory.has_other_memory_than(workloads.allocation(container)))


@then("the memory manager rejects the pod")
def is_rejected(context: Context) -> None:
    workloads = Workloads.of(context)
    assert_that(workloads.newest.pod, was_refused_its_memory())
    workloads.all.pop()
