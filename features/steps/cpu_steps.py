"""Which CPUs and memory a container has."""

from collections.abc import Callable
from typing import Any

from hamcrest import assert_that, has_length

import support.workloads.phrases  # noqa: F401
from support.cluster.pods import has_ended, require_room
from support.cpu.allocation import Allocation
from support.cpu.amounts import Amount
from support.cpu.cpulist import named
from support.matchers import cpus
from support.matchers.base import Expectation
from support.node.sysfs_topology import memory_nodes_of
from support.subjects.cpu_manager import layout
from support.vocabulary import Context, Need, then, when
from support.workloads.containers import Container, Workloads
from support.workloads.disturbances import narrow_cpuset
from support.workloads.hardware import SEVERAL_NUMA_NODES, UNEVEN_DISTANCES
from support.workloads.matchers import was_refused_its_cpus
from support.workloads.request import COMPARES_WITH_BEFORE, UntouchedCores


def matcher_step(phrase: str, build: Callable[..., Expectation[Allocation]], *needs: Need) -> None:
    """Define a Then that holds each container named to one matcher, which `build` makes from the other arguments."""

    @then(f"{{who:Who}} {phrase}", needs)
    def check(context: Context, who: str, **words: Any) -> None:
        Workloads.of(context).check(who, build(**words))


def assert_exclusive(workloads: Workloads, container: Container, count: int) -> None:
    assert_that(workloads.allocation(container), cpus.is_pinned_to(count))
    workloads.check_once_reconciled(container, cpus.has_no_company())


@then("{who:Who} has {amount:Amount} to itself")
def has_amount(context: Context, who: str, amount: Amount) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        assert_exclusive(workloads, container, amount.on(workloads.capacity).whole_cpus)


@then("{who:Who} has what it asked for to itself")
def has_what_it_asked_for(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        assert_exclusive(workloads, container, workloads.asked_for(container))


@then("the pod is either rejected or has what it asked for to itself")
def is_rejected_or_exclusive(context: Context) -> None:
    pod = Workloads.of(context).newest.pod
    if has_ended(pod):
        require_room(pod)
        assert_that(pod, was_refused_its_cpus())
        context.world.note("The kubelet rejected the pod.")
    else:
        has_what_it_asked_for(context, "the container")


matcher_step("has whole cores", cpus.is_whole_cores, UntouchedCores())


@then("{who:Who} has whole cores, apart from any CPU left over", needs=[UntouchedCores()])
def has_tight_cores(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    topology = workloads.capacity.topology
    if topology.threads == 1:
        context.world.note("This node has no simultaneous multithreading, so whole cores prove little here.")
    numa_aligned = workloads.target.kubelet.settings.topology_policy != "none"
    for container in workloads.containers(who):
        allocation = workloads.allocation(container)
        assert_that(allocation, cpus.is_pinned_to(workloads.asked_for(container)))
        assert_that(allocation, cpus.is_packed_tightly(workloads.free_before(container), numa_aligned))


matcher_step("has no two CPUs on one core", cpus.is_one_thread_of_each_core)


@then("{who:Who} may run on every CPU that is not pinned, the reserved ones included")
def shares_all(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        workloads.check_once_reconciled(container, cpus.is_the_shared_pool(True, workloads.cpus_of_inits()))


@then("{who:Who} may run on every CPU that is neither pinned nor reserved")
def shares_unreserved(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        workloads.check_once_reconciled(container, cpus.is_the_shared_pool(False, workloads.cpus_of_inits()))


@then("{who:Who} has the same CPUs as before", needs=[COMPARES_WITH_BEFORE])
def has_same_cpus(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        before = workloads.before(container)
        assert_that(workloads.allocation(container), cpus.is_on(before.cpus, "as before"))


@then("the init container had as many CPUs as it asked for")
def init_was_pinned(context: Context) -> None:
    workloads = Workloads.of(context)
    init, had = workloads.init_cpus()
    assert_that(had, has_length(workloads.asked_for(init)), f"container {init.name} had {named(had)}")


@then("{who:Who} has the CPUs that the init container had")
def reuses_init_cpus(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    workloads.check(who, cpus.is_on(workloads.init_cpus()[1], "which the init container had"))


matcher_step("has as many CPUs from each NUMA node", cpus.is_spread_evenly, SEVERAL_NUMA_NODES)
matcher_step("fills one NUMA node before it takes from another", cpus.fills_a_numa_node, SEVERAL_NUMA_NODES)
matcher_step("has CPUs of {count:d} NUMA nodes", cpus.spans_numa_nodes)
matcher_step("has CPUs of {count:d} NUMA node", cpus.spans_numa_nodes)


@then("all the containers are on the same NUMA node")
def share_a_numa_node(context: Context) -> None:
    workloads = Workloads.of(context)
    (first,) = workloads.containers("the first container")
    workloads.containers("the second container")  # Raises if there is only one, which would always pass.
    workloads.check("each container", cpus.is_beside(workloads.allocation(first)))


@then("{who:Who} is on the NUMA node of {other:Who}")
def is_beside(context: Context, who: str, other: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(other):
        workloads.check(who, cpus.is_beside(workloads.allocation(container)))


@then("{who:Who} may use only the memory next to its CPUs")
def has_local_memory(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for allocation in map(workloads.allocation, workloads.containers(who)):
        assert_that(allocation, cpus.has_only_memory_of(cpus.numa_nodes_of(allocation)))


@then("{who:Who} may use the memory of every NUMA node")
def has_all_memory(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    workloads.check(who, cpus.has_memory_of(memory_nodes_of(workloads.target.inspector.machine)))


matcher_step("has CPUs of one L3 cache", layout.is_in_one_l3_cache)
matcher_step("has CPUs of one socket", layout.is_in_one_socket)


@then("{who:Who} has CPUs of the closest NUMA nodes that had room", needs=[UNEVEN_DISTANCES])
def is_on_the_closest(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        closest = layout.is_on_the_closest_numa_nodes(workloads.free_before(container))
        assert_that(workloads.allocation(container), closest)


@when("somebody narrows the container's cpuset on the node")
def narrow(context: Context) -> None:
    narrow_cpuset(Workloads.of(context))


@then("{who:Who} gets its CPUs back", needs=[COMPARES_WITH_BEFORE])
def gets_cpus_back(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        workloads.check_once_reconciled(container, cpus.is_on(workloads.before(container).cpus, "as before"))
