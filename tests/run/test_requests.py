import pytest

from support.cpu.amounts import Amount
from support.cpu.capacity import CpuCapacity
from support.cpu.topology import Core, Topology
from support.workloads.request import ContainerRequest, PodRequest

ROOM = CpuCapacity(Topology(tuple(Core(frozenset({n, n + 1}), 0, 0) for n in (0, 2, 4)), (0,)), frozenset({0}))


def pod(qos, **amounts):
    roles = {"init": "init", "sidecar": "sidecar"}
    return PodRequest(qos, tuple(ContainerRequest(n, Amount(text), roles.get(n, "app")) for n, text in amounts.items()))


@pytest.mark.parametrize(
    ("request_", "pinned"),
    [
        (pod("guaranteed", a="2 CPUs", b="500m of CPU"), 2),
        (pod("burstable", a="2 CPUs"), 0),
        (pod("guaranteed", a="1500m of CPU"), 0),
        (pod("guaranteed", init="3 CPUs", a="1 CPU"), 3),
        (pod("guaranteed", init="1 CPU", sidecar="1 CPU", a="1 CPU"), 2),
        (pod("guaranteed", sidecar="2 CPUs", init="4 CPUs", a="1 CPU"), 6),
        (pod("guaranteed", a="1 CPU", init="4 CPUs", sidecar="2 CPUs"), 4),
    ],
)
def test_the_cpus_that_a_pod_pins(request_, pinned):
    assert sum(request_.pins(ROOM)) == pinned


def test_a_burstable_container_with_whole_cpus_is_burstable_by_its_memory():
    resources = ContainerRequest("a", Amount("2 CPUs")).manifest("image", "burstable", ROOM)["resources"]
    assert resources["requests"]["cpu"] == resources["limits"]["cpu"] == "2000m"
    assert int(resources["requests"]["memory"]) < int(resources["limits"]["memory"])
