import pytest
from hypothesis import given

from support.errors import SuiteError
from support.node.files import NodeFiles
from support.node.sysfs_topology import memory_nodes_of, topology_of
from tests.cpu.machines import ALTERNATING, HYBRID, LAB, MEMORY_ONLY_NODE, NO_SMT, machine, machines
from tests.node.readings import constructed, recorded


def constructed_sysfs(online, siblings, numa_nodes, sockets=None):
    """`siblings` has each online CPU's list, by CPU."""
    files = {"/sys/devices/system/cpu/online": online}
    for cpu, threads in siblings.items():
        files[f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"] = threads
        files[f"/sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id"] = sockets[cpu] if sockets else 0
    return constructed(files | {f"/sys/devices/system/node/node{n}/cpulist": cpus for n, cpus in numa_nodes.items()})


def by_cpu(text):
    return dict(enumerate(text.split()))


def test_the_recorded_lab_node():
    files = recorded("lab-machine")
    assert topology_of(files) == LAB
    assert memory_nodes_of(files) == {0, 1}
    assert files.fields("/proc/cpuinfo", ":") == {"vendor_id": "GenuineIntel"}


CONSTRUCTED = {
    "siblings n and n+N, alternate NUMA numbering": (
        constructed_sysfs("0-7", by_cpu("0,4 1,5 2,6 3,7 " * 2), {0: "0,2,4,6", 1: "1,3,5,7"}, "01010101"),
        ALTERNATING,
    ),
    "hybrid cores": (constructed_sysfs("0-7", by_cpu("0-1 0-1 2-3 2-3 4 5 6 7"), {0: "0-7"}), HYBRID),
    "no SMT, and a kernel without NUMA": (constructed_sysfs("0-3", by_cpu("0 1 2 3"), {}), NO_SMT),
    "a NUMA node without CPUs": (
        constructed_sysfs("0-7", by_cpu("0-1 0-1 2-3 2-3 4-5 4-5 6-7 6-7"), {0: "0-3", 1: "", 2: "4-7"}, "00002222"),
        MEMORY_ONLY_NODE,
    ),
    "offline CPUs that other lists still name": (
        constructed_sysfs("0-1,4", {0: "0-1", 1: "0-1", 4: "4-5"}, {0: "0-5"}),
        machine([(0, 1), (4,)]),
    ),
}


@pytest.mark.parametrize("layout", CONSTRUCTED)
def test_constructed_layouts(layout):
    files, topology = CONSTRUCTED[layout]
    assert topology_of(files) == topology


def test_numa_nodes_keep_their_numbers():
    topology = topology_of(constructed_sysfs("0-1", by_cpu("0 1"), {0: "0", 252: "", 8: "1"}))
    assert (topology.numa_nodes, topology.cpus_by_numa_node) == ((0, 8, 252), {0: {0}, 8: {1}})


@given(machines())
def test_any_machine_is_read_back_from_its_files(topology):
    def listed(cores):
        return ",".join(str(cpu) for core in cores for cpu in core.cpus)

    files = constructed_sysfs(
        listed(topology.cores),
        {cpu: listed([core]) for core in topology.cores for cpu in core.cpus},
        {n: listed(core for core in topology.cores if core.numa_node == n) for n in topology.numa_nodes},
        {cpu: core.socket for core in topology.cores for cpu in core.cpus},
    )
    assert topology_of(files) == topology


def test_a_kernel_without_numa_has_one_memory_node():
    assert memory_nodes_of(constructed({})) == {0}


def test_a_missing_file_is_an_error_that_names_it():
    with pytest.raises(SuiteError, match="cannot read /sys/devices/system/cpu/cpu1/topology/thread_siblings_list"):
        topology_of(constructed_sysfs("0-1", by_cpu("0"), {}))


def test_an_empty_file_is_not_a_missing_one_and_warnings_are_not_files():
    files = NodeFiles("/a\t\nawk: warning\n/b\tone\ttwo\n/b\tthree\n")
    assert files.paths == ["/a", "/b"]
    assert [files.get(path) for path in ("/a", "/b", "/c")] == ["", "one\ttwo\nthree", None]
