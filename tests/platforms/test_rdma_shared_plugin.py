"""The RDMA shared device plugin numbers its ids from 0, gives them no NUMA node, and sets no variable."""

import pytest

from tests.platforms.devices import GPUS, NO_NUMA_NODE, complaints_of_holding, node_files

GPU, RDMA = "nvidia.com/gpu", "rdma/hca_shared_devices_a"
HEALTHY = {GPU: list(GPUS), RDMA: list(map(str, range(1000))), "example.com/other": ["/root"]}


@pytest.mark.parametrize(
    ("told", "complaints"),
    [("GPU-5c", []), ("GPU-0a", ["was told of GPU-0a, and the kubelet has given it GPU-5c"])],
)
def test_only_the_ids_of_the_resource_that_was_asked_for_count(told, complaints):
    files = node_files(HEALTHY, [(GPU, "GPU-5c", 1)])
    found, left_out = complaints_of_holding(files, {GPU: 1}, f"NVIDIA_VISIBLE_DEVICES={told}")
    assert ([each.partition(" on n ")[2] for each in found], left_out) == (complaints, [])


@pytest.mark.parametrize("own", ["1", "999"])
def test_a_number_in_the_environment_is_no_evidence_for_or_against_a_device(own):
    found, (left_out,) = complaints_of_holding(node_files(HEALTHY, [(RDMA, own, NO_NUMA_NODE)]), {RDMA: 1})
    assert found == [] and "its environment names none" in left_out


def test_a_container_with_a_gpu_too_is_still_told_of_that():
    files = node_files(HEALTHY, [(GPU, "GPU-5c", 1), (RDMA, "7", NO_NUMA_NODE)])
    assert complaints_of_holding(files, {GPU: 1, RDMA: 1}, "NVIDIA_VISIBLE_DEVICES=GPU-5c") == ([], [])


def test_its_devices_are_still_counted():
    (found,), _ = complaints_of_holding(node_files(HEALTHY, [(RDMA, "7", NO_NUMA_NODE)]), {RDMA: 2})
    assert found.endswith(f"asked for 2 of {RDMA}, and has 7")
