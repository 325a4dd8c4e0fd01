"""No scenario ends somebody's pod that would not come back, or whose budget forbids it."""

import pytest

from support.engine.bystanders import Eviction, require_still_dispensable
from support.engine.needs import KubeletWith
from support.engine.planner import Planner
from support.errors import NotRun
from support.kube.kinds import DISRUPTION_BUDGET
from support.kubelet.requirement import KubeletRequirement
from support.subjects.host.reboot import Reboot
from support.subjects.host.registration import NodeDeletion
from tests.standin.builders import api_server, node, pod, run_on
from tests.standin.inspector import Inspectors

EVICTION = Eviction("taints it", [{"key": "k", "value": "v", "effect": "NoExecute"}])
each_event = pytest.mark.parametrize("need", [Reboot(), NodeDeletion(), EVICTION], ids=lambda need: type(need).__name__)


@pytest.fixture(autouse=True)
def inspectors(monkeypatch):
    return Inspectors(monkeypatch)


def owned(name="web", by="ReplicaSet", **fields):
    made = pod(name, "a", labels={"app": "web"}, **fields)
    made["metadata"]["ownerReferences"] = [{"kind": by, "name": "web", "controller": True}]
    return made


def budget(allowed, selector=None, namespace="default", observed=1):
    spec = {"selector": {"matchLabels": {"app": "web"}} if selector is None else selector}
    status = {"disruptionsAllowed": allowed, "observedGeneration": observed}
    return DISRUPTION_BUDGET.manifest("quorum", metadata={"namespace": namespace}, spec=spec, status=status)


def run_with(*objects):
    server = api_server(node("a", True))
    server.kinds.add(DISRUPTION_BUDGET)
    for each in objects:
        server.add(each)
    return server, run_on(server, may_reboot=True)


@each_event
@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        ([pod("web", "a")], "which no controller would replace"),
        ([pod("web", "a", restartPolicy="Never"), budget(0, {})], "whose restartPolicy is Never"),
        ([owned(by="Job", restartPolicy="OnFailure")], "whose restartPolicy is OnFailure"),
        ([owned(), budget(0)], "whose PodDisruptionBudget quorum lets 0 of 1 here go"),
        ([owned(), owned("web-2"), budget(1, {})], "whose PodDisruptionBudget quorum lets 1 of 2 here go"),
        ([owned(), budget(1, observed=0)], "whose PodDisruptionBudget quorum lets 0 of 1"),
    ],
)
def test_a_pod_that_must_stay_rules_the_event_out(need, objects, reason):
    with pytest.raises(NotRun, match=f"a has pod default/web, {reason}.*, and the scenario {need.action}"):
        Planner(run_with(*objects)[1], [need]).place()


@each_event
@pytest.mark.parametrize(
    "objects",
    [
        [owned(), budget(1)],
        [owned(), budget(0, namespace="other")],
        [owned(), budget(0, {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["web"]}]})],
        [owned(by="Node")],
        [pod("done", "a", phase="Succeeded", restartPolicy="Never"), pod("elsewhere", "b")],
        [pod("audit", "a", labels={"nodespec.test/role": "inspector"})],
    ],
)
def test_others_do_not(need, objects):
    assert Planner(run_with(*objects)[1], [need]).place().candidates


def test_a_taint_counts_only_for_the_pods_that_it_evicts():
    assert Planner(run_with(pod("web", "a", tolerations=[{"operator": "Exists"}]))[1], [EVICTION]).place().candidates
    assert (
        Planner(run_with(pod("web", "a"))[1], [Eviction("taints it", [{"key": "k", "effect": "NoSchedule"}])])
        .place()
        .candidates
    )
    with pytest.raises(NotRun, match="no controller"):
        Planner(
            run_with(pod("web", "a", tolerations=[{"operator": "Exists", "tolerationSeconds": 5}]))[1], [EVICTION]
        ).place()


def test_a_budget_that_cannot_be_read_may_forbid_it():
    server, run = run_with(owned())
    server.forbid(DISRUPTION_BUDGET)
    with pytest.raises(NotRun, match="your credentials lack list poddisruptionbudgets"):
        Planner(run, [Reboot()]).place()


def test_a_pod_that_arrives_after_the_plan_counts_too():
    server, run = run_with()
    (candidate,) = Planner(run, [Reboot()]).place().candidates
    server.add(pod("late", "a"))
    with pytest.raises(NotRun, match="a has pod default/late"):
        require_still_dispensable(candidate.target, "reboots it")


@pytest.mark.parametrize("wanted", [KubeletRequirement(quotas=False), KubeletRequirement(memory_policy="Static")])
def test_no_reboot_starts_somebodys_pod_under_settings_that_it_would_keep(wanted):
    assert Planner(run_with(owned())[1], [KubeletWith(wanted), Reboot()]).place().candidates
    with pytest.raises(NotRun, match="default/web, which after a reboot would keep"):
        Planner(run_with(owned(cpu="500m"))[1], [KubeletWith(wanted), Reboot()]).place()


def test_the_kubelet_gets_its_own_settings_before_a_daemon_is_evicted_that_could_not_return():
    server, run = run_with(owned(by="DaemonSet"))
    (target,) = run.targets
    target.claim()
    assert target.kubelet.original_settings.enforces_quotas
    target.kubelet.changes = {"cpuCFSQuota": False}
    server.kubelets["a"] |= target.kubelet.changes
    target.kubelet.forget_settings()
    assert Planner(run, [EVICTION]).place().candidates[0].changes == {}
