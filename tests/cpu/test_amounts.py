import re
from dataclasses import replace

import pytest

from support.cpu.amounts import FORMULAS, PATTERN, Amount, Millicpus
from support.cpu.capacity import CpuCapacity
from support.errors import NotRun
from tests.cpu.machines import LAB, MEMORY_ONLY_NODE, NO_SMT, unaligned

ROOMS = [
    CpuCapacity(LAB, frozenset({0})),
    CpuCapacity(LAB, frozenset({0, 1, 6, 7}), frozenset({2}), whole_cores_only=True),
    CpuCapacity(NO_SMT, frozenset({0})),
    CpuCapacity(MEMORY_ONLY_NODE, frozenset({0})),
]
CPUS_IN_EACH_ROOM = {
    "the fewest CPUs that can be pinned": [1, 2, 1, 1],
    "the CPUs of one core": [2, 2, 1, 2],
    "the CPUs of two cores": [4, 4, 2, 4],
    "the CPUs of all but one core of each NUMA node": [8, 8, 3, 4],
    "the CPUs of all but one core of a NUMA node": [4, 4, 3, 2],
    "the CPUs of more than half of the free cores": [6, 4, 2, 4],
    "the CPUs of one core more than are free": [12, 8, 4, 8],
    "the CPUs of one core more than a NUMA node has": [8, 8, 5, 6],
    "half the CPUs of a NUMA node": [3, 3, 2, 2],
    "the CPUs of a NUMA node": [6, 6, 4, 4],
    "the CPUs of an L3 cache": [6, 6, 4, 4],
    "every free CPU": [11, 6, 3, 7],
}


def with_a_cache_for_each_numa_node(topology):
    return replace(topology, l3_caches=tuple(topology.cpus_by_numa_node.values()))


@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_follows_the_node(text):
    assert re.fullmatch(PATTERN, text)
    rooms = [replace(each, topology=with_a_cache_for_each_numa_node(each.topology)) for each in ROOMS]
    assert [Amount(text).on(capacity).whole_cpus for capacity in rooms] == CPUS_IN_EACH_ROOM[text]


@pytest.mark.parametrize(
    ("text", "asked", "pinned"),
    [
        ("1 CPU", Millicpus(1000, 1000), 1),
        ("12 CPUs", Millicpus(12000, 12000), 12),
        ("500m of CPU", Millicpus(500, 500), 0),
        ("1500m of CPU", Millicpus(1500, 1500), 0),
        ("2000m of CPU", Millicpus(2000, 2000), 2),
        ("1000m to 2000m of CPU", Millicpus(1000, 2000), 0),
    ],
)
def test_a_number_is_the_same_on_every_node(text, asked, pinned):
    assert re.fullmatch(PATTERN, text)
    assert {Amount(text).on(capacity) for capacity in ROOMS} == {asked}
    assert asked.whole_cpus == pinned


@pytest.mark.parametrize("text", ["0 CPUs", "1.5 CPUs", "500m", "0m of CPU", "some CPUs"])
def test_other_words_are_no_amount(text):
    assert not re.fullmatch(PATTERN, text)


def test_every_free_cpu_is_never_fewer():
    every, reserved = Amount("every free CPU"), frozenset({0})
    assert every.on(CpuCapacity(LAB, reserved, unrequested=11_000)).whole_cpus == 11
    with pytest.raises(NotRun, match="leave room for 10 of its 11 free CPUs"):
        every.on(CpuCapacity(LAB, reserved, unrequested=10_750))


def test_under_restricted_a_container_larger_than_a_numa_node_takes_the_fewest_that_can_hold_it():
    capacity = CpuCapacity(LAB, frozenset({0}))
    assert unaligned(capacity, [8], "restricted") is None
    assert "no NUMA node with 8 free CPUs" in unaligned(capacity, [8])
    assert "no 2 NUMA nodes with 12 free CPUs" in unaligned(capacity, [12], "restricted")
