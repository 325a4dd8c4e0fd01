"""Properties that hold on machines unlike the lab's."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from support.cpu.amounts import FORMULAS, Amount
from support.cpu.capacity import CpuCapacity
from support.cpu.cpulist import parse_list
from support.cpu.drawing import cpu_map, draw
from support.errors import NotRun
from support.node.sysfs_topology import topology_of
from tests.cpu.machines import container, node, servers, unaligned
from tests.node.readings import constructed
from tests.standin.inspector import sysfs


@st.composite
def rooms(draw):
    topology = draw(servers())
    reserved = topology.lowest(draw(st.integers(1, 9)))
    held = draw(st.frozensets(st.sampled_from(sorted(topology.online)), max_size=6)) - reserved
    return CpuCapacity(topology, reserved, held, draw(st.booleans()))


def count_or_none(text, capacity):
    try:
        return Amount(text).on(capacity).whole_cpus
    except NotRun as reason:
        assert text in str(reason)
        return None


@settings(max_examples=200)
@given(rooms())
def test_an_amount_is_some_cpus_or_a_reason_and_means_what_it_says(capacity):
    counts = {text: count_or_none(text, capacity) for text in FORMULAS}
    assert all(count is None or count >= 1 for count in counts.values())
    assert counts["every free CPU"] == (len(capacity.pinnable) or None)
    assert unaligned(capacity, [counts["the CPUs of one core more than a NUMA node has"]])
    assert capacity.lacks_cores_for([counts["the CPUs of one core more than are free"]])
    assert (counts["the CPUs of all but one core of each NUMA node"] or 0) < len(capacity.topology.online)


@given(servers(), st.integers(0, 20))
def test_a_reservation_is_online_and_of_its_size(topology, count):
    reserved = topology.lowest(count)
    assert len(reserved & topology.online) == len(reserved) == min(count, len(topology.online))


@given(servers())
def test_a_server_is_read_back_from_its_files(topology):
    assert topology_of(constructed(sysfs(topology))) == topology


@given(rooms())
def test_a_drawing_shows_each_cpu_once_and_each_numa_node(capacity):
    topology = capacity.topology
    holders = [container(f"pod-{cpu}", [cpu]) for cpu in capacity.held_by_others]
    picture = draw(cpu_map(node(*holders, topology=topology, reserved=capacity.reserved)))
    cells = re.findall(r"([\d,-]+) \[(.*?)\]", picture)
    marks = [pair for cpus, row in cells for pair in zip(sorted(parse_list(cpus)), row.split(), strict=True)]
    assert sorted(cpu for cpu, _ in marks) == sorted(topology.online)
    assert {cpu for cpu, mark in marks if mark == "R"} == capacity.reserved
    assert {cpu for cpu, mark in marks if mark == "."} == capacity.free
    named = [parse_list(numbers) for numbers in re.findall(r"NUMA ([\d,-]+)", picture)]
    assert sorted(number for numbers in named for number in numbers) == list(topology.numa_nodes)
