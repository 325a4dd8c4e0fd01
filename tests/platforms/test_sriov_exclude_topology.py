"""With `excludeTopology` the SR-IOV plugin gives the kubelet no NUMA node, and so nothing is aligned."""

from types import SimpleNamespace

import pytest

from support.checks.base import Cause
from support.checks.locality import DEVICE_REMEDY, LOCAL_MEMORY_AND_DEVICES
from support.checks.one_numa_node import ON_ONE_NUMA_NODE
from support.errors import NodeLacks
from support.matchers.checks import Satisfy
from support.subjects.devices import needs
from tests.audit.nodes import Node, causes, notes, observed
from tests.platforms.devices import CARDS, NO_NUMA_NODE, complaints_of_listing, node_files, target_with
from tests.standin.builders import node

VF, ADDRESS = "example.com/vf", "0000:af:00.0"
UNPLACED = [(VF, address, NO_NUMA_NODE) for address in CARDS]


def with_a_remote_vf(**settings):
    found = Node(**settings)
    found.device(found.du, ADDRESS, 1)
    found.devices[0]["DeviceIDs"] = {str(NO_NUMA_NODE): [ADDRESS]}
    return found


def test_the_audit_notes_a_remote_device_and_finds_no_broken_promise():
    assert causes(LOCAL_MEMORY_AND_DEVICES, with_a_remote_vf()) == []
    (note,) = notes(LOCAL_MEMORY_AND_DEVICES, with_a_remote_vf())
    assert note.endswith(f"{ADDRESS} is on NUMA node 1, which its plugin does not tell the kubelet")


def test_such_a_device_alone_earns_no_pass():
    reading = with_a_remote_vf(memoryManagerPolicy="None").reading()
    assert Satisfy(LOCAL_MEMORY_AND_DEVICES).judge([reading]).examined == ()


def test_a_user_who_demands_one_numa_node_is_sent_to_the_plugin():
    (found,) = observed(ON_ONE_NUMA_NODE, with_a_remote_vf(), Cause)
    assert (found.kind, found.remedy) == ("remote-device", DEVICE_REMEDY)


@pytest.mark.parametrize("has_curl", [True, False])
@pytest.mark.parametrize("is_excluded", [True, False])
def test_alignment_is_tested_only_with_a_plugin_that_asks_for_it(monkeypatch, has_curl, is_excluded):
    held = [] if has_curl else [(VF, ADDRESS, NO_NUMA_NODE if is_excluded else 1)]
    target = target_with(node_files({VF: list(CARDS)}, held))
    target.node = node("n", capacity={VF: "4"})
    places = {VF: {address: frozenset(() if is_excluded else [number]) for address, number in CARDS.items()}}
    monkeypatch.setattr(needs, "reported_places", lambda _: places if has_curl else {})
    candidate = SimpleNamespace(target=target, run=SimpleNamespace(settings=SimpleNamespace(device=[VF])))
    try:
        refusal = needs.DevicesOnTwoNumaNodes().check_node(candidate)
    except NodeLacks as lack:
        refusal = lack
    assert ("does not tell the kubelet the NUMA node" in str(refusal)) == bool(refusal) == is_excluded


@pytest.mark.parametrize("held", [[], UNPLACED[:1]])
def test_the_pod_resources_api_may_list_its_devices_without_a_numa_node(held):
    found, (left_out,) = complaints_of_listing(node_files({VF: list(CARDS)}, held), UNPLACED)
    assert found == [] and f"the NUMA nodes of {VF}" in left_out


def test_it_may_not_lose_the_numa_nodes_that_a_plugin_gives_or_list_a_wrong_one():
    assert complaints_of_listing(node_files({VF: list(CARDS)}, [(VF, ADDRESS, 1)]), UNPLACED)[0]
    assert complaints_of_listing(node_files({VF: [ADDRESS]}), [(VF, ADDRESS, 0)]) == (
        [f"it has {VF} {ADDRESS} on NUMA node 0, not {VF} {ADDRESS} on NUMA node 1"],
        [],
    )
