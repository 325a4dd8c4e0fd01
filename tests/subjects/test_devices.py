"""Devices by the kernel's word, and the pod-resources API's answers."""

import json

import pytest

from support.cpu.allocation import Allocation, CgroupState, NodeSnapshot, RunningContainer
from support.errors import NotRun
from support.node.devices import DEVICES
from support.subjects.devices.holdings import Holding, NodeDevices
from support.subjects.devices.matchers import are_beside_their_devices, have_their_devices_to_themselves
from support.subjects.devices.pod_resources import Allocatable, Listing
from support.subjects.devices.pod_resources_matchers import Holdings, accounts_for_each_cpu, gives_as_allocatable
from tests.cpu.machines import LAB
from tests.node.readings import constructed

GPU, UUID, ADDRESS = "nvidia.com/gpu", "GPU-5c1f", "0000:3b:00.0"
NUMA_1 = frozenset({6, 7})


def holding(numa_node, holders=("a",), device=UUID, count=1, told=()):
    """The plugin says NUMA node 1, where the container's CPUs are. The kernel says `numa_node`."""
    entry = {"ContainerName": "app", "ResourceName": GPU, "DeviceIDs": {"1": [device]}}
    files = constructed(
        {
            "/proc/cmdline": "",
            "devices": json.dumps({"Data": {"PodDeviceEntries": [entry | {"PodUID": uid} for uid in holders]}}),
            f"/proc/driver/nvidia/gpus/{ADDRESS}/information": f"GPU UUID: \t {UUID}",
            f"/sys/bus/pci/devices/{ADDRESS}/uevent": "DRIVER=nvidia",
            f"/sys/bus/pci/devices/{ADDRESS}/numa_node": numa_node,
        }
    )
    running = tuple(RunningContainer(f"{uid}/app", CgroupState(NUMA_1, NUMA_1), True, pod_uid=uid) for uid in "ab")
    allocation = Allocation(running[0], NodeSnapshot("n", LAB, frozenset(), running))
    return [
        Holding(allocation, NodeDevices("n", files, DEVICES.of(files)), {GPU: count} if count else {}, frozenset(told))
    ]


@pytest.mark.parametrize("device", [UUID, ADDRESS])
def test_the_kernel_overrules_the_plugin(device):
    assert are_beside_their_devices().matches(holding(1, device=device))
    assert not are_beside_their_devices().matches(holding(0, device=device))


@pytest.mark.parametrize("unknown", [holding(-1), holding(1, device="slot-7")])
def test_a_device_that_the_kernel_cannot_place_is_not_judged(unknown):
    with pytest.raises(NotRun, match="does not say on which NUMA node"):
        are_beside_their_devices().matches(unknown)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"holders": ["a", "gone"], "told": [UUID]}, None),
        ({"holders": "ab"}, "and b/app both have GPU-5c1f"),
        ({"count": 2}, "asked for 2 of nvidia.com/gpu, and has GPU-5c1f"),
        ({"holders": "b"}, "and has none"),
        ({"told": ["GPU-other"]}, "was told of GPU-other"),
        ({"count": 0}, "there was nothing to examine"),
    ],
)
def test_a_container_has_exactly_its_own_devices(changes, complaint):
    findings = have_their_devices_to_themselves().judge(holding(1, **changes)).findings
    assert [complaint in each.text for each in findings] == [True] * bool(complaint)


def test_an_answer_is_read_as_the_kubelet_writes_it():
    """NUMA node 0 is an empty message, and CPUs are packed."""
    answer = Allocatable.loads(b"\x0a\x0c\x0a\x03a/b\x12\x01x\x1a\x02\x0a\x00" + b"\x12\x02\x01\x02")
    true = Holdings(frozenset({1, 2}), set(), {("a/b", "x", frozenset({0}))})
    assert gives_as_allocatable("n", true).matches(answer)
    assert not gives_as_allocatable("n", true).matches(Allocatable.loads(b""))


def test_only_the_cpus_of_an_init_container_are_the_known_fault():
    snapshot = NodeSnapshot("n", LAB, frozenset({0}), ())
    matcher = accounts_for_each_cpu(snapshot, LAB.online - {4, 5, 6}, of_inits=frozenset({4, 5}))
    assert [each.kind for each in matcher.judge(Listing()).findings] == ["unlisted-init-cpus", "unlisted-cpus"]
