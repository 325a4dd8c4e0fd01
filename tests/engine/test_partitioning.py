"""OpenShift's workload partitioning, as its kubelet's source has it."""

import pytest

from support.engine.planner import stated_requirement
from support.errors import NotRun
from support.kubelet.settings import STRICT_RESERVATION, KubeletSettings
from tests.standin.builders import STATIC_KUBELET, STOCK_KUBELET, node

PARTITIONED = node("a", capacity={"management.workload.openshift.io/cores": "12k"}, kubeletVersion="v1.31.6")
SETTINGS = KubeletSettings.of(PARTITIONED, STATIC_KUBELET)


def test_it_counts_as_a_strict_reservation_under_the_static_policy():
    assert SETTINGS.options == SETTINGS.changed({"cpuCFSQuota": False}).options == {STRICT_RESERVATION}
    assert SETTINGS.summary()["workload partitioning"] == "on"
    assert KubeletSettings.of(PARTITIONED, STOCK_KUBELET).options == set()
    assert KubeletSettings.of(node("a"), STATIC_KUBELET).options == set()


@pytest.mark.parametrize("config", [STATIC_KUBELET, STOCK_KUBELET])
@pytest.mark.parametrize("scenario", ["CPU-01/2", "CPU-02/1", "CPU-20/1", "CPU-24/1", "CPU-26/1"])
def test_a_scenario_that_needs_the_reserved_cpus_in_the_pool_is_not_run(needs, scenario, config):
    with pytest.raises(NotRun, match="has workload partitioning"):
        stated_requirement(needs[scenario]).changes(KubeletSettings.of(PARTITIONED, config))


@pytest.mark.parametrize("scenario", ["CPU-03/1", "CPU-06/2", "CPU-07/1"])
def test_the_others_run_as_the_node_is_even_on_a_kubelet_older_than_the_option(needs, scenario):
    assert stated_requirement(needs[scenario]).changes(SETTINGS) == {}
