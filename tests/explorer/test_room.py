"""When a refusal is a finding."""

import pytest

from support.cpu.capacity import CpuCapacity
from support.cpu.cpulist import parse_list
from support.kubelet.checkpoints import Block
from support.kubelet.settings import WHOLE_CORES, KubeletSettings
from support.node.devices import AssignedDevice
from support.subjects.admission.checkpoints import Bookings
from support.subjects.admission.room import placement_of
from support.workloads.pod_table import pod_in
from tests.cpu.machines import LAB
from tests.standin.builders import STATIC_KUBELET, node

GIB, NIC = 2**30, "example.com/nic"
SUPPLIES = {"memory": {0: 2 * GIB, 1: 2 * GIB}, NIC: {0: 1, 1: 1}}
SINGLE, MEMORY = {"topologyManagerPolicy": "single-numa-node"}, {"memoryManagerPolicy": "Static"}
POD = SINGLE | {"topologyManagerScope": "pod"}
INIT, SIDECAR = {"kind": "init container"}, {"kind": "sidecar"}


def option(name):
    return {"cpuManagerPolicyOptions": {name: "true"}}


def homes(config, *rows, cpus="", blocks=(), devices=()):
    """CPU 0 is reserved, so NUMA node 0 has five free CPUs and NUMA node 1 has six."""
    settings = KubeletSettings.of(node("a"), STATIC_KUBELET | config)
    capacity = CpuCapacity(LAB, frozenset({0}), whole_cores_only=WHOLE_CORES in settings.options)
    held = ({("pod", "app"): each} for each in (parse_list(cpus), list(blocks), list(devices)))
    found = placement_of(pod_in("guaranteed", rows), settings, capacity, SUPPLIES, Bookings(*held, frozenset()))
    return found and list(found.values())


def cpus(count, **more):
    return {"cpu": f"{count} CPUs"} | more


@pytest.mark.parametrize(
    ("config", "rows", "placed"),
    [
        ({}, [cpus(11)], [0]),
        ({}, [cpus(12)], None),
        (SINGLE, [cpus(6)], [1]),
        (SINGLE, [cpus(7)], None),
        (SINGLE, [cpus(6), cpus(5)], [1, 0]),
        (POD, [cpus(4), cpus(3)], None),
        (POD, [INIT | cpus(6), cpus(6)], [1, 1]),
        (POD, [SIDECAR | cpus(1), INIT | cpus(6), cpus(1)], None),
        (POD, [INIT | cpus(6), SIDECAR | cpus(1), cpus(1)], [1, 1, 1]),
        (option(WHOLE_CORES), [cpus(10)], [0]),
        (option(WHOLE_CORES), [cpus(3)], None),
        (option("strict-cpu-reservation"), [cpus(11)], None),
        (SINGLE | MEMORY, [cpus(1, memory="3Gi")], None),
        (SINGLE, [cpus(1, memory="3Gi")], [0]),
    ],
)
def test_on_an_empty_node(config, rows, placed):
    assert homes(config, *rows) == placed


def test_a_device_must_have_free_cpus_beside_it():
    row, taken = cpus(2, resources=f"{NIC}=1"), [AssignedDevice(NIC, "a", 0)]
    assert homes(SINGLE, row, devices=taken) == [1]
    assert homes(SINGLE, row, devices=taken, cpus="6-10") is None
    assert homes({}, row, devices=taken, cpus="6-10") == [0]


def test_numa_nodes_that_a_container_spans_take_no_other():
    assert homes(MEMORY, cpus(1), blocks=[Block(type="memory", size=GIB, numaAffinity=[0, 1])]) is None
    assert homes(MEMORY, cpus(1, memory="2Gi"), blocks=[Block(type="memory", size=GIB, numaAffinity=[0])]) == [1]
