"""Amounts of memory, huge pages and devices that follow the node."""

import pytest

from support.engine.planner import Planner
from support.errors import BadInput, NodeLacks, NotRun
from support.workloads.demands import FORMULAS
from support.workloads.pod_table import pod_in
from tests.standin.builders import api_server, node, run_on
from tests.standin.inspector import Inspectors

GIB, PAGE = 2**30, 2**21


@pytest.fixture(autouse=True)
def inspectors(monkeypatch):
    return Inspectors(monkeypatch)


def pod(**cells):
    return pod_in("burstable", [{"cpu": "100m of CPU"} | {key.replace("_", " "): it for key, it in cells.items()}])


def resources(request, capacity, **settings):
    (candidate,) = Planner(run_on(api_server(node("a", capacity=capacity)), **settings), [request]).place().candidates
    return request.on(candidate).containers[0].resources


@pytest.mark.parametrize("each", [[16 * PAGE] * 2, [PAGE] * 2, [1900 * 2**20, 2 * GIB], [93 * GIB, 94 * GIB, 94 * GIB]])
def test_over_half_fits_on_each_numa_node_once(each):
    amount = FORMULAS["over half of a NUMA node's"](each, PAGE)
    assert amount % PAGE == 0 and all(amount <= one < 2 * amount for one in each)


@pytest.mark.parametrize("text", ["over half of a NUMA node's", "all of a NUMA node's"])
def test_numa_nodes_that_differ_much_have_no_common_share(text):
    assert FORMULAS[text]([GIB, 3 * GIB], PAGE) is None


def test_pages_are_of_the_smallest_size_that_the_node_has_any_of():
    capacity = {"hugepages-2Mi": "0", "hugepages-32Mi": "128Mi", "hugepages-1Gi": "4Gi"}
    assert resources(pod(huge_pages="2 pages"), capacity) == {"hugepages-32Mi": str(64 * 2**20)}


def test_a_device_is_of_the_first_named_resource_that_the_node_has():
    device = "gpu.example.com, amd.com/gpu, nvidia.com/gpu"
    assert resources(pod(devices="2"), {"nvidia.com/gpu": "8"}, device=device) == {"nvidia.com/gpu": "2"}


@pytest.mark.parametrize(
    ("cells", "capacity", "reason"),
    [
        ({"huge_pages": "1 page"}, {"hugepages-2Mi": "0"}, "has no huge pages"),
        ({"huge_pages": "3 pages"}, {"hugepages-2Mi": "4Mi"}, "has 4 MiB of hugepages-2Mi .* requests 6 MiB"),
        ({"devices": "1"}, {"nvidia.com/gpu": "8"}, "the setting `device` names no extended resource"),
        ({"memory": "over half of a NUMA node's"}, {}, "is not disposable, and the scenario asks for memory"),
    ],
)
def test_a_node_that_cannot_have_the_demand_says_why(cells, capacity, reason):
    with pytest.raises(NotRun, match=reason) as refusal:
        resources(pod(**cells), capacity)
    assert not isinstance(refusal.value, NodeLacks)


@pytest.mark.parametrize("cells", [{"memory": "2"}, {"devices": "0"}, {"huge_pages": "4Mi"}, {"devices": "some"}])
def test_what_is_no_amount_is_bad_input(cells):
    with pytest.raises(BadInput, match="is not an amount of"):
        pod(**cells)
