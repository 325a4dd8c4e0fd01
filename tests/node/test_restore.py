import json
from types import SimpleNamespace

import pytest

from support.errors import NotRun, SuiteError
from support.node.restore import outside_the_pool, require_restorable
from tests.cpu.machines import LAB
from tests.node.readings import constructed, constructed_process, constructed_v2
from tests.standin.builders import STATIC_KUBELET, STOCK_KUBELET, api_server, node, pod, run_on
from tests.standin.inspector import sysfs


def node_with(cpus, kubelet=STOCK_KUBELET, pod_cpus="0-11", pool=None, more=()):
    (target,) = run_on(api_server(node("worker-1"), pod("web", "worker-1"), kubelet=kubelet)).targets
    files = constructed_process(7, "0::/kubepods/pod1/web", cpus) | constructed_v2("/kubepods/pod1/web", cpus=cpus)
    files |= constructed_v2("/kubepods/pod1", cpus=pod_cpus) | dict(more)
    files |= {"/root/cpu_manager_state": json.dumps({"defaultCpuSet": pool})} if pool else {}
    target.inspector = SimpleNamespace(
        read=lambda *probes: constructed(files), checkpoint_folder="/root", machine=constructed(sysfs(LAB))
    )
    return target


def test_under_the_none_policy_a_container_is_due_all_that_its_pod_may_have():
    assert outside_the_pool(node_with("1-11")) == ["default/web/app has CPUs 1-11, not CPUs 0-11"]
    assert outside_the_pool(node_with("2-11", pod_cpus="2-11")) == []


def test_under_the_static_policy_it_is_due_the_pool_in_the_checkpoint():
    assert outside_the_pool(node_with("1-11", STATIC_KUBELET, pool="1-11")) == []
    assert outside_the_pool(node_with("1-11", STATIC_KUBELET, pool="0-11")) != []


def test_a_cpuset_that_the_kubelet_did_not_set_rules_a_change_out():
    with pytest.raises(NotRun, match="could not put back: default/web/app has CPUs 4-5"):
        require_restorable(node_with("4-5"))


def test_a_missing_checkpoint_under_the_static_policy_is_an_error():
    with pytest.raises(SuiteError, match="has the static policy, but no /root/cpu_manager_state"):
        node_with("0-11", STATIC_KUBELET).cpus.snapshot()
