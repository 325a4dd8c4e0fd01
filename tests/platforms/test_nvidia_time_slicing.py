"""NVIDIA's plugin offers a shared GPU as `UUID::0`, `UUID::1` and so on, and tells a container only the UUID."""

from unittest.mock import MagicMock

import pytest

from support.checks.locality import LOCAL_MEMORY_AND_DEVICES
from support.errors import NotRun
from support.subjects.devices import plugin
from support.subjects.devices.matchers import are_beside_their_devices
from tests.audit.nodes import Node, causes, notes
from tests.platforms.devices import GPUS, complaints_of_holding, holdings, node_files

GPU = "nvidia.com/gpu.shared"
HEALTHY = {GPU: [f"{uuid}::{replica}" for uuid in GPUS for replica in range(12)]}


@pytest.mark.parametrize(("replica", "is_beside"), [("GPU-5c::11", True), ("GPU-0a::3", False)])
def test_a_replica_is_where_the_kernel_has_its_gpu(replica, is_beside):
    found, _ = holdings(node_files(HEALTHY, [(GPU, replica, 1)]), {GPU: 1})
    assert are_beside_their_devices().matches(found) == is_beside


@pytest.mark.parametrize(("told", "count"), [("GPU-5c", 0), ("GPU-0a", 1)])
def test_a_container_is_told_of_the_gpu_behind_its_replicas(told, count):
    files = node_files(HEALTHY, [(GPU, "GPU-5c::3", 1), (GPU, "GPU-5c::4", 1)])
    found, left_out = complaints_of_holding(files, {GPU: 2}, f"NVIDIA_VISIBLE_DEVICES={told}")
    assert (len(found), left_out) == (count, [])


@pytest.mark.parametrize(("numa_node", "count"), [(0, 0), (1, 1)])
def test_the_audit_does_not_take_the_plugins_word(numa_node, count):
    node = Node()
    node.device(node.du, "0000:af:00.0", numa_node)
    node.devices[0]["DeviceIDs"] = {"0": ["GPU-5c::3"]}
    node.files["/proc/driver/nvidia/gpus/0000:af:00.0/information"] = "GPU UUID: \t GPU-5c"
    assert (len(causes(LOCAL_MEMORY_AND_DEVICES, node)), notes(LOCAL_MEMORY_AND_DEVICES, node)) == (count, [])


def test_a_device_is_not_unplugged_for_one_idle_replica(monkeypatch):
    world = MagicMock()
    world.target.node = {"status": {"allocatable": {GPU: "24"}}}
    world.target.inspector.read.return_value = node_files(HEALTHY)
    monkeypatch.setattr(plugin, "Devices", lambda _: MagicMock(resource=GPU))
    with pytest.raises(NotRun, match="no idle, unshared"):
        plugin.Plugin(world).unplug()
    world.target.kubelet.control.alter.assert_not_called()
