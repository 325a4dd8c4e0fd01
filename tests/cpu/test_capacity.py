import pytest
from hypothesis import given

from support.cpu.capacity import CpuCapacity
from tests.cpu.machines import LAB, MEMORY_ONLY_NODE, NO_SMT, machines_with_some_cpus, unaligned

STOCK = CpuCapacity(LAB, frozenset({0}))


def test_reserved_and_other_peoples_cpus_are_not_free():
    capacity = CpuCapacity(LAB, frozenset({0}), frozenset({2, 3, 7}))
    assert capacity.free == capacity.pinnable == {1, 4, 5, 6, 8, 9, 10, 11}
    assert [min(core.cpus) for core in capacity.free_cores] == [4, 8, 10]


def test_a_lone_thread_cannot_be_pinned_where_only_whole_cores_can():
    assert CpuCapacity(LAB, frozenset({0}), frozenset({2, 3, 7}), whole_cores_only=True).pinnable == {
        4,
        5,
        8,
        9,
        10,
        11,
    }


@pytest.mark.parametrize(
    ("capacity", "counts", "lack"),
    [
        (STOCK, [], None),
        (STOCK, [10], None),
        (STOCK, [3, 3, 1], None),
        (STOCK, [3, 3, 3], "needs 6 free physical cores and has 5"),
        (CpuCapacity(NO_SMT, frozenset({0})), [1, 2], None),
        (CpuCapacity(NO_SMT, NO_SMT.online), [1], "needs 1 free physical core and has 0"),
    ],
)
def test_each_container_starts_on_cores_of_its_own(capacity, counts, lack):
    assert capacity.lacks_cores_for(counts) == lack


@pytest.mark.parametrize("counts", [[], [6], [6, 5], [5, 6], [3, 3, 3]])
def test_containers_that_fit_a_numa_node_each(counts):
    assert unaligned(STOCK, counts) is None


@pytest.mark.parametrize(
    ("capacity", "counts"),
    [(STOCK, [7]), (CpuCapacity(MEMORY_ONLY_NODE, frozenset()), [5])],
)
def test_free_cpus_of_two_numa_nodes_do_not_add_up(capacity, counts):
    lack = f"has no NUMA node with {counts[-1]} free CPUs, as its topology manager demands"
    assert unaligned(capacity, counts) == lack


@pytest.mark.parametrize(("counts", "fit"), [([6, 6], "1 of the 2"), ([4, 4, 4], "2 of the 3")])
def test_the_containers_that_fit_are_counted(counts, fit):
    lack = f"has room for {fit} pinned containers: the next finds no NUMA node with {counts[-1]} free CPUs"
    assert unaligned(STOCK, counts).startswith(lack)


@given(machines_with_some_cpus())
def test_whole_cores_are_those_of_which_no_thread_is_taken(case):
    topology, taken = case
    untouched = {cpu for core in topology.cores if core.cpus.isdisjoint(taken) for cpu in core.cpus}
    assert CpuCapacity(topology, taken, whole_cores_only=True).pinnable == untouched


@pytest.mark.parametrize(
    ("unrequested", "whole_cores_only", "admissible"),
    [(None, False, 11), (11000, False, 11), (10900, False, 10), (9900, True, 8), (11000, True, 10)],
)
def test_other_pods_requests_limit_what_the_kubelet_would_admit(unrequested, whole_cores_only, admissible):
    capacity = CpuCapacity(LAB, frozenset({0}), whole_cores_only=whole_cores_only, unrequested=unrequested)
    assert capacity.admissible == admissible
