import pytest

from support.cpu.capacity import CpuCapacity
from support.errors import BadInput
from support.workloads.pod_table import pod_in
from support.workloads.request import ContainerRequest
from tests.cpu.machines import LAB

ROOM = CpuCapacity(LAB, frozenset({0}))


def test_containers_are_named_after_their_kind():
    kinds = ["init container", "sidecar", "", "container"]
    pod = pod_in("guaranteed", [{"kind": kind, "cpu": "2 CPUs"} for kind in kinds])
    assert [(each.name, each.role) for each in pod.containers] == [
        ("init", "init"),
        ("sidecar", "sidecar"),
        ("app-1", "app"),
        ("app-2", "app"),
    ]


def test_a_row_may_name_its_memory():
    (container,) = pod_in("guaranteed", [{"cpu": "1 CPU", "memory": "1Gi"}]).containers
    amounts = {"cpu": "1000m", "memory": str(2**30)}
    assert container.manifest("image", "guaranteed", ROOM)["resources"] == {"requests": amounts, "limits": amounts}


def test_any_other_resource_is_both_request_and_limit():
    manifest = ContainerRequest("app", resources={"example.com/gpu": "1"}).manifest("image", "best-effort", ROOM)
    assert manifest["resources"] == {side: {"example.com/gpu": "1"} for side in ("requests", "limits")}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"cpu": "2"}, "'2' is not an amount"),
        ({"cpu": "1 CPU", "kind": "sidcar"}, "did you mean sidecar"),
        ({"cpu": "1 CPU", "kind": "sidecar"}, "needs a row of the kind container"),
        ({"cpu": "1 CPU", "memory": "1 GB"}, "'1 GB' is not an amount of memory"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(BadInput, match=message):
        pod_in("guaranteed", [row])


def test_a_row_may_name_its_container_and_other_resources():
    (container,) = pod_in(
        "guaranteed", [{"name": "phy", "cpu": "2 CPUs", "resources": "hugepages-2Mi=4Mi, a.io/gpu=1"}]
    ).containers
    assert (container.name, container.resources) == ("phy", {"hugepages-2Mi": "4Mi", "a.io/gpu": "1"})
    with pytest.raises(BadInput, match="'gpu=1' is not a resource and its amount"):
        pod_in("guaranteed", [{"cpu": "2 CPUs", "resources": "gpu=1"}])
