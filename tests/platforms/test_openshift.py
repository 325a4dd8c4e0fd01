"""OpenShift, on nodes constructed from its source."""

import json

import pytest

from support.checks.interrupts import NO_INTERRUPT
from support.node.kubelet_install import DEFAULT_ROOT
from tests.audit.nodes import Node, causes, notes
from tests.platforms.judging import annotate, assert_healthy, forecast, give, on_crio, reading_of, told

DEFAULT_MASK = "/proc/irq/default_smp_affinity"


class TestWorkloadPartitioning:
    @pytest.fixture
    def node(self):
        node = Node()
        node.object["status"]["capacity"]["management.workload.openshift.io/cores"] = "12000"
        state = {"policyName": "static", "defaultCpuSet": "4-11", "entries": node.entries}
        node.files[f"{DEFAULT_ROOT}/cpu_manager_state"] = json.dumps(state)
        node.web, node.dns = node.pod("web"), node.pod("dns")
        annotations = {
            "target.workload.openshift.io/management": '{"effect": "PreferredDuringScheduling"}',
            "resources.workload.openshift.io/app": '{"cpushares": 271, "cpulimit": 500}',
        }
        annotate(on_crio(node.dns), annotations)
        node.tree[node.cgroups["dns"]] |= {"cpu.weight": 11, "cpu.max": "50000 100000"}
        give(node, node.web, "4-11")
        give(node, node.dns, "0-1")
        return node

    def test_a_node_is_healthy_and_would_survive_a_restart(self, node):
        assert_healthy(node)
        assert forecast(node) == ("safe", "")

    def test_a_users_container_on_the_reserved_cpus_is_not_taken_for_one_of_openshifts(self, node):
        give(node, node.web, "0-1")
        assert told(node) == ["AUDIT-09 cpuset.cpus of default/web/app is 0-1, and the shared pool makes it 4-11"]

    def test_one_of_openshifts_has_left_the_reserved_cpus(self, node):
        give(node, node.dns, "4-11")
        assert told(node) == ["AUDIT-09 cpuset.cpus of default/dns/app is 4-11, and workload partitioning makes it 0-1"]

    def test_its_weight_follows_from_its_annotation(self, node):
        node.tree[node.cgroups["dns"]]["cpu.weight"] = 1
        assert told(node) == ["AUDIT-09 cpu.weight of default/dns/app is 1, and workload partitioning makes it 11"]


class TestIrqLoadBalancing:
    @pytest.fixture
    def node(self):
        node = Node()
        node.object["metadata"]["labels"]["node.openshift.io/os_id"] = "rhcos"
        node.files[DEFAULT_MASK] = "fff"
        node.interrupt(30, "ens1-rx", "2")
        on_crio(node.du)
        return node

    def test_a_pod_that_has_not_asked_is_promised_nothing_and_does_not_pass(self, node):
        assert_healthy(node)
        assert list(NO_INTERRUPT.examines(node.reading())) == []
        assert "keeps no interrupt off default/du/app" in notes(NO_INTERRUPT, node)[0]

    @pytest.mark.parametrize("isolated", [True, False])
    def test_a_pod_that_has_asked_is_promised_it_on_any_node(self, node, isolated):
        annotate(node.du, {"irq-load-balancing.crio.io": "disable"})
        node.isolated = isolated
        assert told(node) == ["AUDIT-09 interrupt 30 (ens1-rx) goes to CPU 2, in spite of irq-load-balancing.crio.io"]

    @pytest.mark.parametrize("mask", ["003", None], ids=["by the profile", "in a capture without the mask"])
    def test_otherwise_every_pod_is_judged(self, node, mask):
        node.files[DEFAULT_MASK] = mask
        assert told(node) == ["ISO-02 interrupt 30 (ens1-rx) goes to CPU 2"]

    def test_elsewhere_the_owners_promise_holds_for_every_pod(self, node):
        del node.object["metadata"]["labels"]["node.openshift.io/os_id"]
        assert causes(NO_INTERRUPT, node) == ["interrupt 30 (ens1-rx) goes to CPU 2"]

    def test_a_users_own_step_holds_for_the_containers_that_it_names(self, node):
        (found,) = NO_INTERRUPT.observations(reading_of(node).about(frozenset({"default/du/app"})))
        assert found.kind == "interrupt"
