import pytest

from support.catalog import known_faults
from support.engine.planner import Planner
from support.errors import BadInput, DoesNotApply, NotRun
from support.report.text import tally
from tests.cpu.machines import LAB
from tests.engine.specification import scenarios
from tests.report.builders import report, result
from tests.standin.builders import STOCK_KUBELET, api_server, node, pod, run_on
from tests.standin.inspector import SYSTEM, sysfs

pytestmark = pytest.mark.usefixtures("inspectors")


def with_pinned_pods(*nodes, **more):
    names = [each["metadata"]["name"] for each in nodes]
    return api_server(*nodes, *(pod(f"db-{name}", name, cpu=2) for name in names), **more)


def names(placement):
    return [candidate.target.name for candidate in placement.candidates]


@pytest.mark.parametrize("audit", ["AUDIT-01/1", "AUDIT-02/1"])
def test_an_audit_of_ten_nodes_takes_the_nine_tainted_ones_too(needs, audit):
    tainted = [node(f"n{number}", taints=["telco:NoSchedule", "telco:NoExecute"]) for number in range(1, 10)]
    placement = Planner(run_on(with_pinned_pods(node("n0"), *tainted)), needs[audit]).place()
    assert names(placement) == [f"n{number}" for number in range(10)]


def test_a_taint_counts_again_once_the_scenario_runs_a_pod(needs):
    server = with_pinned_pods(node("a"), node("b", taints=["telco:NoSchedule"]))
    placement = Planner(run_on(server), [*needs["AUDIT-01/1"], *needs["CPU-03/1"]]).place()
    assert (names(placement), list(placement.left_out)) == (["a"], ["b"])


@pytest.mark.parametrize("key", ["disk-pressure", "pid-pressure", "out-of-service"])
def test_a_node_that_would_not_start_the_inspector_is_left_out(needs, key):
    server = with_pinned_pods(node("a"), node("b", taints=[f"node.kubernetes.io/{key}:NoSchedule"]))
    placement = Planner(run_on(server), needs["AUDIT-01/1"]).place()
    assert names(placement) == ["a"]
    assert key in placement.left_out["b"]


def test_each_node_that_is_not_audited_has_its_reason(needs):
    server = with_pinned_pods(node("a"), node("stock"))
    server.add(node("idle"))
    server.kubelets |= {"idle": server.kubelets["a"], "stock": STOCK_KUBELET}
    assert Planner(run_on(server), needs["AUDIT-01/1"]).place().left_out == {
        "idle": "runs no pinned pod, so there is nothing to audit",
        "stock": "has the CPU policy none, so it pins nothing, though pod default/db-stock asks for whole CPUs",
    }


def test_the_reason_names_the_policy_of_a_node_that_has_lost_it(needs):
    with pytest.raises(NotRun, match="a has the CPU policy none"):
        Planner(run_on(with_pinned_pods(node("a"), kubelet=STOCK_KUBELET)), needs["AUDIT-01/1"]).place()


def test_one_node_with_unusable_hardware_does_not_stop_the_audit_of_the_others(needs, inspectors):
    inspectors.machines["b"] = sysfs(LAB) | {f"{SYSTEM}/node/node1/cpulist": "6-9"}
    placement = Planner(run_on(with_pinned_pods(node("a"), node("b"))), needs["AUDIT-01/1"]).place()
    assert names(placement) == ["a"]
    assert placement.left_out["b"].startswith("has CPUs 10-11 in no NUMA node")


def test_isolation_applies_only_to_the_nodes_that_promise_it(needs):
    server = with_pinned_pods(node("a"), node("b", labels={"rt": "yes"}), node("c", ready=False))
    placement = Planner(run_on(server, isolated="rt=yes"), needs["ISO-01/1"]).place()
    assert (names(placement), placement.left_out) == (["b"], {})
    for settings in ({}, {"isolated": "rt=yes", "nodes": "kubernetes.io/hostname=a"}):
        with pytest.raises(DoesNotApply):
            Planner(run_on(server, **settings), needs["ISO-01/1"]).place()


def test_an_isolated_node_that_cannot_be_audited_is_not_excused(needs):
    server = with_pinned_pods(node("a"), node("b", labels={"rt": "yes"}, ready=False))
    with pytest.raises(NotRun, match=r"^b is not Ready$") as refusal:
        Planner(run_on(server, isolated="rt=yes"), needs["ISO-01/1"]).place()
    assert not isinstance(refusal.value, DoesNotApply)


def test_a_slip_in_the_selector_of_isolated_nodes_stops_the_run(needs):
    with pytest.raises(BadInput, match="no node matches isolated=rt=yse"):
        Planner(run_on(with_pinned_pods(node("a", labels={"rt": "yes"})), isolated="rt=yse"), needs["ISO-01/1"]).place()


def test_an_audit_works_beside_a_run_that_holds_the_node(needs):
    server = with_pinned_pods(node("a"))
    run_on(server).targets[0].claim()
    (candidate,) = Planner(run_on(server), needs["AUDIT-01/1"]).place().candidates
    assert not candidate.target.leased


def test_a_scenario_that_does_not_apply_leaves_the_verdict_alone():
    exempt = result("not-run", applies=False)
    assert (report(result(), exempt).verdict, report(result(), exempt).exit_code(strict=True)) == ("pass", 0)
    assert report(exempt).exit_code(strict=False) == 1
    assert tally([result(), exempt]) == "1 passed, 1 not applicable"


@pytest.mark.parametrize("audit", ["AUDIT-03/1", "AUDIT-03/2", "AUDIT-03/3"])
def test_the_audit_of_nfd_does_not_apply_without_nfd(needs, audit):
    server = api_server(node("a"))
    with pytest.raises(DoesNotApply, match="nothing to audit"):
        Planner(run_on(server), needs[audit]).place()
    assert server.writes == []


def test_labels_that_no_nfd_keeps_are_not_excused(needs):
    left_behind = node("a", annotations={"nfd.node.kubernetes.io/feature-labels": "memory-numa"})
    with pytest.raises(NotRun, match="a has labels from NFD, but no worker") as refusal:
        Planner(run_on(api_server(left_behind)), needs["AUDIT-03/1"]).place()
    assert not isinstance(refusal.value, DoesNotApply)


def test_no_known_fault_excuses_what_an_audit_finds():
    audits = {name.partition("/")[0] for name, each in scenarios().items() if "audit" in each.effective_tags}
    assert {fault.expected for fault in known_faults() if fault.behaviour in audits} == {False}
