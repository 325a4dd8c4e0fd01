"""The Thens about users' own containers."""

from types import SimpleNamespace

import pytest

from support.checks.base import Cause, Gap
from support.checks.host_threads import NO_HOST_THREAD
from support.checks.one_numa_node import ON_ONE_NUMA_NODE
from support.cpu.allocation import Allocation
from support.engine.planner import Planner
from support.engine.world import World
from support.errors import DoesNotApply, NotRun, SuiteError
from support.matchers import cpus
from support.subjects.pools.running_pods import RunningPods, needs_of_running_pods
from support.workloads import disturbances
from support.workloads.container_references import named_by
from support.workloads.containers import Workloads
from support.workloads.users_pod import request_of
from support.workloads.workload import Workload
from tests.audit.nodes import Node
from tests.bench import running_pods
from tests.standin.builders import api_server, node, pod, run_on

DU = needs_of_running_pods("app=du", "default")


def workload(name, **cpu_by_container):
    containers = [
        {"name": each, "resources": {"limits": {"cpu": cpu, "memory": "1Gi"}}} for each, cpu in cpu_by_container.items()
    ]
    manifest = {"metadata": {"name": name}, "spec": {"containers": containers}}
    return Workload(request_of(manifest), manifest)


def names(who, *workloads):
    return [each.name for each in named_by(who, workloads, lambda each: each.request.millicpus(None).whole_cpus)]


def test_a_name_stands_for_the_container_of_every_replica():
    pods = [workload(name, phy="2", oam="200m") for name in "ab"]
    assert names('the container "oam"', *pods) == ["a/oam", "b/oam"]
    assert names("each pinned container", *pods) == ["a/phy", "b/phy"]
    with pytest.raises(SuiteError, match="could be any of oam, phy"):
        names("the container", *pods)
    with pytest.raises(SuiteError, match=r"did you mean phy\?"):
        names('the container "phy1"', *pods)
    with pytest.raises(AssertionError, match="none of a/oam can be pinned"):
        names("each pinned container", workload("a", oam="200m"))


def test_a_container_that_shares_whole_cores_does_not_have_them():
    machine = Node(cpuManagerPolicy="none")
    reading = machine.reading()
    (finding,) = cpus.is_whole_cores().judge(Allocation(reading.containers[0], reading)).findings
    assert finding.kind == "not-pinned"


def observed(check, machine, name="default/du/app"):
    found = check.observations(machine.reading().about(frozenset({name})))
    return [each.kind if isinstance(each, Cause) else type(each) for each in found]


def test_one_numa_node_is_demanded_whatever_the_policies_promise():
    machine = Node(topologyManagerPolicy="none", memoryManagerPolicy="None")
    machine.cgroup_file(machine.du, "cpuset.mems.effective", "0")
    assert observed(ON_ONE_NUMA_NODE, machine) == []
    machine.cgroup_file(machine.du, "cpuset.mems.effective", "0-1")
    machine.device(machine.du, "0000:01:00.0", 1)
    machine.device(machine.du, "0000:02:00.0", -1)
    assert observed(ON_ONE_NUMA_NODE, machine) == ["remote-memory", "remote-device", Gap]
    machine.pod("wide", "4-7")
    assert observed(ON_ONE_NUMA_NODE, machine, "default/wide/app") == ["wrong-numa-nodes"]


def test_the_runs_own_container_is_a_victim_once_it_is_named_and_no_other_is():
    machine = Node()
    machine.pod("own", "4-5", namespace="ours")
    machine.thread("cron", "4", "/system.slice/cron.service")
    assert observed(NO_HOST_THREAD, machine, "own/app") == ["host-thread"]
    assert observed(NO_HOST_THREAD, machine) == []


def test_running_pods_are_looked_at_on_their_nodes_without_a_lease():
    server = api_server(node("a", taints=["ran:NoSchedule"]), node("b"), pod("du", "a", 2, labels={"app": "du"}))
    placement = Planner(run_on(server), DU).place()
    assert ([each.target.name for each in placement.candidates], placement.left_out) == (["a"], {})
    assert server.writes == []


@pytest.mark.parametrize("labels", [{"app": "du"}, {"app": "other"}])
def test_a_selector_that_matches_nothing_on_the_given_nodes_excuses_nothing(labels):
    server = api_server(node("a"), node("b"), pod("du", "b", 2, labels=labels))
    with pytest.raises(NotRun, match="no pod with app=du in default runs on") as reason:
        Planner(run_on(server, nodes="kubernetes.io/hostname=a"), DU).place()
    assert not isinstance(reason.value, DoesNotApply)


def test_a_worker_fetches_no_other_nodes_pods_and_those_without_a_node_once():
    server = running_pods.fleet(nodes=3, pending=1)
    taken = [running_pods.fetched(server, f"once-{number}", f"node-{number:04}") for number in range(3)]
    assert [{each["spec"]["nodeName"] for each in pods} for pods, _ in taken] == [
        {"node-0000", ""},
        set(),
        {"node-0002"},
    ]
    assert taken[0][1] == taken[2][1] == ["pod default/du-0 is on no node"]


def test_a_manifests_container_may_bind_its_main_thread_to_one_of_its_cpus():
    machine = Node(empty=True)
    phy = machine.pod("phy", "2-3", affinity="2", namespace="ours")
    world = World(run_on(api_server(node("a"))), [])
    reader = SimpleNamespace(settle=lambda: None, snapshot=machine.reading)
    target = SimpleNamespace(name="a", cpus=reader, inspector=SimpleNamespace(kubelet_log=str))
    world.candidates = [SimpleNamespace(target=target, capacity=SimpleNamespace(held_by_others=frozenset()))]
    workloads = Workloads.of(world)
    workloads.all.append(Workload(request_of(phy), phy))
    (container,) = workloads.containers("each container")
    found = workloads.allocation(container)
    assert (found.affinity, cpus.is_whole_cores().judge(found).findings) == ({2}, ())


@pytest.mark.parametrize(
    "act", [lambda workloads: workloads.delete("guaranteed"), disturbances.finish, disturbances.end_process]
)
def test_no_step_acts_on_a_pod_that_already_ran(act):
    server = api_server(node("a"), pod("du", "a", 2, labels={"app": "du"}))
    world, reading = World(run_on(server), DU), Node().reading()
    reader = SimpleNamespace(settle=lambda: None, snapshot=lambda: reading)
    target = SimpleNamespace(name="a", cpus=reader, inspector=SimpleNamespace(kubelet_log=str))
    world.candidates = [SimpleNamespace(target=target, capacity=SimpleNamespace(held_by_others=frozenset()))]
    RunningPods("app=du", "default").pick(world)
    with pytest.raises(SuiteError, match="pod default/du already ran, so a scenario may only look at it"):
        act(Workloads.of(world))
    assert server.writes == []
