"""Cpusets that no known record accounts for, on constructed nodes."""

import pytest

from tests.audit.nodes import Node
from tests.platforms.judging import NO_MANAGERS, findings, forecast, give, reading_of, told, unread


@pytest.fixture
def node():
    node = Node(empty=True, **NO_MANAGERS)
    node.du, node.web = node.pod("du", cpu=2, cpus="2-3"), node.pod("web", cpus="0-1,4-11")
    give(node, node.du, "2-3")
    give(node, node.web, "0-1,4-11")
    return node


def test_a_container_that_has_its_cpus_to_itself_neither_fails_nor_passes(node):
    assert told(node) == []
    assert len(unread(node)) == 2
    assert all(each.endswith("neither the kubelet nor a known plugin has pinned it") for each in unread(node))


def test_its_isolation_is_judged(node):
    node.interrupt(30, "eth0-rx-1", "2")
    assert told(node) == ["ISO-02 interrupt 30 (eth0-rx-1) goes to CPU 2"]


def test_one_whose_cpus_another_has_too_is_not_pinned_and_the_static_policy_is_not_simply_advised(node):
    give(node, node.web, "0-11")
    (found,) = findings(node)
    assert (found.behaviour, found.offender) == ("AUDIT-04", "default/du/app")
    assert found.remedy.startswith("find what has written its cpuset")


def test_where_nobody_pins_the_static_policy_is_advised(node):
    give(node, node.du, "0-11")
    give(node, node.web, "0-11")
    assert [each.remedy for each in findings(node)] == ["drain the node, and set cpuManagerPolicy to static"]


def test_the_forecast_does_not_advise_removing_the_checkpoint(node):
    verdict, reasons = forecast(node, cpuManagerPolicy="static")
    assert verdict == "will-not-start" and "keep cpuManagerPolicy none" in reasons and "remove" not in reasons


def test_under_the_static_policy_only_the_checkpoint_counts():
    node = Node()
    node.entries.clear()
    node.pod("web", cpus="0-1,4-11")
    assert reading_of(node).victims
    assert any("the kubelet's checkpoint gives it none" in each for each in told(node))


def test_the_topology_manager_promises_nothing_of_cpus_that_the_kubelet_has_not_chosen(node):
    node.running["topologyManagerPolicy"] = "single-numa-node"
    node.on_disk()
    node.device(node.du, "0000:81:00.1", 1)
    assert "AUDIT-05" not in [each.behaviour for each in findings(node)]
