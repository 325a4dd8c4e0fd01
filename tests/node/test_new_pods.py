"""Other people's new pods stay off a node with a run's kubelet settings, and one that starts there anyway is named."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from support.cluster.taints import admitting, is_reconfigured, tolerates
from support.engine.planner import Planner
from support.kube.kinds import DAEMON_SET, NODE, POD
from support.kube.nodes import RECONFIGURED
from support.node.kubelet_control import KubeletRolledBack, PinnedPodArrived
from support.node.record import record_of
from support.run.leftovers import clean
from support.subjects.host.registration import copy_of
from tests.node.machine import CONFIG, FOLDER
from tests.node.readings import constructed_process, constructed_v2
from tests.standin.builders import pod, run_on, workspace_on

NO_QUOTAS = {"cpuCFSQuota": False}
STATIC_MEMORY = {"memoryManagerPolicy": "Static"}
FIRST_CHANGE = datetime(2020, 1, 1, tzinfo=UTC)
LIMITED = "50000 100000"


@pytest.fixture
def run(server):
    made = run_on(server, timeout_scale=0.1)
    yield made
    made.workspace.leases.release()


def the_node(server):
    return server.all(NODE)[0]


def clean_after_death(server):
    server.clock_ahead += timedelta(minutes=5)
    return clean(workspace_on(server))


def test_the_node_is_tainted_from_before_the_kubelet_stops_until_it_has_its_own_settings(server, machine, run):
    before, kubelet, stopped_first = the_node(server)["spec"], run.targets[0].kubelet, []
    server.hooks.append(
        lambda request: (
            "spec" in (request.body or {}) and request.kind == NODE and stopped_first.append(machine[CONFIG])
        )
    )
    original = machine[CONFIG]
    kubelet.configure(NO_QUOTAS)
    assert the_node(server)["spec"]["taints"] == [*before["taints"], RECONFIGURED]
    assert RECONFIGURED in copy_of(the_node(server))["taints"]
    kubelet.configure({})
    assert (the_node(server)["spec"], stopped_first) == (before, [original, original])


def test_a_node_that_has_rolled_back_has_no_taint_and_no_changes(server, run):
    kubelet = run.targets[0].kubelet
    kubelet.configure(NO_QUOTAS)
    with pytest.raises(KubeletRolledBack):
        kubelet.configure({"broken": True})
    assert (is_reconfigured(the_node(server)), kubelet.changes) == (False, {})


@pytest.mark.parametrize("earlier", [{}, NO_QUOTAS])
def test_a_cancelled_restart_leaves_the_taint_as_it_was(server, run, earlier):
    kubelet = run.targets[0].kubelet
    kubelet.configure(earlier)
    server.add(pod("du", "a", "2"))
    with pytest.raises(PinnedPodArrived):
        kubelet.configure(STATIC_MEMORY)
    assert is_reconfigured(the_node(server)) == bool(earlier)


def test_clean_removes_the_taint(server, run):
    before = the_node(server)["spec"]
    run.targets[0].kubelet.configure(NO_QUOTAS)
    assert clean_after_death(server) == []
    assert the_node(server)["spec"] == before


def test_the_run_still_uses_the_node(run):
    run.targets[0].kubelet.configure(NO_QUOTAS)
    assert Planner(run, []).place().candidates
    spec = {"containers": [], "tolerations": [{"key": "theirs", "operator": "Exists"}]}
    made = run.workspace.create(POD.manifest("p", spec=spec))
    template = run.workspace.create(DAEMON_SET.manifest("d", spec={"template": {"spec": spec}}))["spec"]["template"]
    for each in (made, template):
        assert tolerates(each, RECONFIGURED)
        assert tolerates(each, {"key": "theirs", "effect": "NoSchedule"})


@pytest.mark.parametrize("tolerations", [[], [{"operator": "Exists"}]])
def test_the_taint_is_lifted_only_for_a_replacement_that_it_would_keep_off(server, run, tolerations):
    run.targets[0].kubelet.configure(NO_QUOTAS)
    with admitting(run.cluster, the_node(server), pod("plugin", "a", tolerations=tolerations)):
        assert is_reconfigured(the_node(server)) == bool(tolerations)
    assert is_reconfigured(the_node(server))


def start(server, machine, cgroups, minutes=1, quota=LIMITED, pod_quota=LIMITED, memory="0-1"):
    """Somebody's guaranteed pod starts so many minutes after the run's first change."""
    os.utime(machine.path(f"{FOLDER}/original"), (FIRST_CHANGE.timestamp(),) * 2)
    web, moment = pod("web", "a", "500m"), (FIRST_CHANGE + timedelta(minutes=minutes)).isoformat()
    web["status"]["startTime"] = web["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = moment
    cgroups |= constructed_process(7, "0::/kubepods/pod1/web", "0-11") | constructed_v2("/kubepods/pod1", pod_quota)
    cgroups |= constructed_v2("/kubepods/pod1/web", quota)
    cgroups["/sys/fs/cgroup/kubepods/pod1/web/cpuset.mems.effective"] = memory
    return server.add(web)


@pytest.mark.parametrize(
    ("changes", "found", "text"),
    [
        (NO_QUOTAS, {"quota": "max 100000"}, "no CPU quota"),
        (NO_QUOTAS, {"pod_quota": "max 100000"}, "no CPU quota"),
        ({"cpuCFSQuotaPeriod": "10ms"}, {"quota": "5000 10000"}, "a CPU quota with a period of 10ms"),
        (STATIC_MEMORY, {"memory": "1"}, "only the memory of NUMA node 1"),
    ],
)
def test_no_restore_is_clean_until_a_pod_that_keeps_the_runs_settings_is_gone(
    server, machine, cgroups, run, changes, found, text
):
    original = machine[CONFIG]
    run.targets[0].kubelet.configure(changes)
    web = start(server, machine, cgroups, **found)
    for _ in range(2):
        (problem,) = clean_after_death(server)
        assert f"pod default/web has {text}." in problem
        assert (machine[CONFIG], is_reconfigured(the_node(server))) == (original, False)
    server.cluster().delete(web)
    assert clean_after_death(server) == []
    assert (record_of(the_node(server)), FOLDER in machine) == (None, False)


def test_a_pod_may_also_have_missed_the_nodes_own_memory_manager(server, machine, cgroups, run):
    machine[CONFIG] += "memoryManagerPolicy: Static\n"
    run.targets[0].kubelet.configure({"memoryManagerPolicy": "None"})
    start(server, machine, cgroups)
    assert "pod default/web has memory on every NUMA node" in clean_after_death(server)[0]


@pytest.mark.parametrize("found", [{}, {"minutes": -1, "quota": "max 100000", "memory": "1"}], ids=["same", "earlier"])
def test_a_pod_that_has_nothing_from_the_run_is_no_problem(server, machine, cgroups, run, found):
    run.targets[0].kubelet.configure({"topologyManagerPolicy": "restricted"})
    start(server, machine, cgroups, **found)
    assert clean_after_death(server) == []
