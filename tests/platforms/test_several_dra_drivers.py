"""DEV-04 on a node with several drivers. NVIDIA's gives a NUMA node only to a GPU that it passes through."""

from contextlib import nullcontext
from unittest.mock import MagicMock

import pytest

from support.cluster.leases import RUN_LABEL
from support.errors import NodeLacks, NotRun
from support.subjects.devices import dra
from support.subjects.devices.device_class import DeviceClass, PublishedDevice
from support.subjects.devices.dra import CLAIM, CLASS, SLICE, claimable
from tests.standin.builders import api_server, node, run_on

NVIDIA, NET = "gpu.nvidia.com", "dra.net"


def resource_slice(driver, *devices):
    listed = [{"name": f"device-{number}", "attributes": each} for number, each in enumerate(devices)]
    return SLICE.manifest(driver, spec={"driver": driver, "nodeName": "a", "pool": {"name": "a"}, "devices": listed})


def device_class(name, *expressions):
    return CLASS.manifest(name, spec={"selectors": [{"cel": {"expression": each}} for each in expressions]})


def of_type(kind):
    return f"device.driver == '{NVIDIA}' && device.attributes['{NVIDIA}'].type == '{kind}'"


WHOLE, PASSED_THROUGH = {"type": {"string": "gpu"}}, {"type": {"string": "vfio"}, "numa": {"int": 0}}
GPUS = resource_slice(NVIDIA, WHOLE, WHOLE, PASSED_THROUGH, PASSED_THROUGH)
CARDS = resource_slice(NET, *[{f"{NET}/numaNode": {"int": number}} for number in (0, 1, 1)])
CLASSES = [
    *(device_class(kind, of_type(kind)) for kind in ("gpu", "vfio", "mig")),
    device_class("net", f'device.driver == "{NET}"'),
]


def chosen(run, together=False):
    found, attribute = claimable(run, "a", together)
    return found.name, attribute


def server_with(*objects):
    server = api_server(node("a"))
    server.kinds |= {CLAIM, CLASS, SLICE}
    for each in (*CLASSES, *objects):
        server.add(each)
    return server


def run_with(classes, *objects):
    return run_on(server_with(*objects), device=classes)


@pytest.mark.parametrize(("name", "attribute"), [("vfio", f"{NVIDIA}/numa"), ("net", f"{NET}/numaNode")])
def test_the_attribute_is_that_of_the_classs_devices(name, attribute):
    assert chosen(run_with(name, GPUS, CARDS), together=True) == (name, attribute)


def test_whole_gpus_borrow_no_attribute_of_other_devices():
    assert chosen(run_with("gpu", GPUS, CARDS)) == ("gpu", None)
    with pytest.raises(NodeLacks, match="no two devices of the class gpu with the same attribute"):
        chosen(run_with("gpu", GPUS, CARDS), together=True)


@pytest.mark.parametrize(("name", "published"), [("gpu", CARDS), ("mig", GPUS)])
def test_a_node_with_only_other_devices_is_not_taken(name, published):
    with pytest.raises(NodeLacks, match=f"has no device of the class {name}"):
        chosen(run_with(name, published))


def test_one_device_on_each_numa_node_is_no_pair():
    apart = resource_slice(NET, *[{"numaNode": {"int": number}} for number in (0, 1)])
    with pytest.raises(NodeLacks, match="no two devices"):
        chosen(run_with("net", apart), together=True)


def test_of_several_classes_the_first_that_the_node_has_is_taken():
    assert chosen(run_with("absent,gpu,net", CARDS)) == ("net", None)
    with pytest.raises(NotRun, match="the cluster has no device class absent"):
        chosen(run_with("absent", CARDS))


@pytest.mark.parametrize(("more", "is_ours"), [({}, False), ({}, True), ({"adminAccess": True}, False)])
def test_a_device_that_somebody_holds_does_not_count(more, is_ours):
    server = server_with(CARDS)
    run = run_on(server, device="net")
    status = {"allocation": {"devices": {"results": [{"driver": NET, "pool": "a", "device": "device-2"} | more]}}}
    server.add(CLAIM.manifest("held", metadata={"labels": {RUN_LABEL: run.workspace.id * is_ours}}, status=status))
    if more or is_ours:
        assert chosen(run, together=True) == ("net", f"{NET}/numaNode")
    else:
        with pytest.raises(NotRun, match="that other claims leave free"):
            chosen(run, together=True)


@pytest.mark.parametrize(
    ("expressions", "selected", "is_exact"),
    [
        ([], 4, True),
        ([f'device.attributes["{NVIDIA}"]["numa"] == 0'], 2, True),
        ([f"device.driver ==\n  '{NVIDIA}'\n", f"device.attributes['{NVIDIA}'].numa == 1"], 0, True),
        ([f"{of_type('gpu')} && device.capacity['{NVIDIA}'].memory.isGreaterThan(quantity('40Gi'))"], 2, False),
        ([f"{of_type('mig')} || true"], 4, False),
        ([f"!(true && {of_type('mig')} && true)"], 4, False),
        ([f"{of_type('mig')} && true ? true : true"], 4, False),
    ],
)
def test_a_selector_that_is_not_understood_rules_no_device_out(expressions, selected, is_exact):
    found = DeviceClass(device_class("some", *expressions))
    assert (sum(map(found.selects, PublishedDevice.all_in(GPUS))), found.is_exact) == (selected, is_exact)


@pytest.mark.parametrize(("name", "is_demanded"), [("gpu", True), ("intricate", False)])
def test_a_claim_that_gets_nothing_fails_only_if_the_node_is_known_to_have_such_devices(monkeypatch, name, is_demanded):
    run, scheduled = run_with(name, GPUS, device_class("intricate", "false || false")), MagicMock()
    world = MagicMock(run=run, workspace=run.workspace, cluster=run.cluster, create=run.workspace.create)
    world.target.name = "a"
    monkeypatch.setattr(dra.Scheduled, "of", lambda _: scheduled)
    with nullcontext() if is_demanded else pytest.raises(NotRun, match="allocated nothing of the class intricate"):
        dra.ResourceClaims(world).run_pod(1, together=False)
    run.workspace.leases.release()
    assert scheduled.expect_running.called == is_demanded
