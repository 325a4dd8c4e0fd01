"""The kubelet's pod-level resource managers of 1.36 and 1.37, on nodes constructed from its source."""

import copy
import json

import pytest

from support.node.kubelet_install import DEFAULT_ROOT
from support.subjects.audit.diagnosis import diagnose
from tests.audit.nodes import MIB, Node
from tests.bundles.sources import sosreport
from tests.bundles.test_copies import reading_of as stored
from tests.node.readings import constructed_v2
from tests.platforms.judging import assert_healthy, forecast, give, reading_of, told


@pytest.fixture(params=["v1.36.0", "v1.37.0"])
def node(request):
    """The pod has CPUs 2-5. Its container app has 2, and log and proxy share the others."""
    gates = {"PodLevelResourceManagers": True}
    node = Node(version=request.param, empty=True, featureGates=gates, topologyManagerScope="pod")
    pod = node.du = node.pod("du", "2")
    uid, own = pod["metadata"]["uid"], node.cgroups["du"]
    amounts, parent = {"cpu": "4", "memory": "300Mi"}, own.rpartition("/")[0]
    pod["spec"]["resources"] = {"requests": amounts, "limits": copy.copy(amounts)}
    node.level(parent, 4000, 300 * MIB)
    for name, digit in (("log", "a"), ("proxy", "b")):
        pod["spec"]["containers"].append({"name": name, "resources": {}})
        status = {"name": name, "containerID": f"containerd://{digit * 64}", "state": {"running": {}}}
        pod["status"]["containerStatuses"].append(status)
        cgroup = node.cgroups[name] = f"{parent}/cri-containerd-{digit * 64}.scope"
        node.files |= constructed_v2(cgroup, cpus="3-5")
        node.level(cgroup, 0, 300 * MIB, **{"cpu.max": "400000 100000", "cpuset.cpus": "3-5"})
        node.thread(name, "3-5", cgroup)
        node.entries[uid][name] = "3-5"
    older = {"policyName": "static", "defaultCpuSet": "0-1,6-11", "entries": node.entries}
    state = older | {"podEntries": {uid: {"cpuSet": "2-5"}}}
    state = state if request.param == "v1.36.0" else older | {"data": json.dumps(state)}
    node.files[f"{DEFAULT_ROOT}/cpu_manager_state"] = json.dumps(state)
    node.web, node.isolated = node.pod("web", cpus="0-1,6-11"), False
    return node


def test_containers_that_share_their_pods_pool_are_healthy(node):
    assert_healthy(node)
    assert [each.name for each in reading_of(node).victims] == ["default/du/app"]


def test_the_kubelet_would_start(node):
    assert "would exit" not in forecast(node)[1]


def test_a_sharer_that_reaches_its_pods_pinned_cpu_is_found(node):
    give(node, {"metadata": {"name": "log"}}, "2-5")
    assert told(node) == ["AUDIT-09 cpuset.cpus of default/du/log is 2-5, and the kubelet's checkpoint makes it 3-5"]


def test_another_pod_in_the_pool_is_found(node):
    give(node, node.web, "0-1,4-11")
    assert told(node) == ["AUDIT-09 cpuset.cpus of default/web/app is 0-1,4-11, and the shared pool makes it 0-1,6-11"]


def test_a_bundle_without_the_pods_spec_cannot_tell(node, tmp_path):
    found, _, unread = diagnose(stored(sosreport(tmp_path / "sos.zip", node)))
    assert not found and "a full account of which CPUs are pinned" in " ".join(unread)
