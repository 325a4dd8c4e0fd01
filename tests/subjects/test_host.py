"""Consent to events on the host, and what is put back after them."""

import json
from dataclasses import replace

import pytest

from support.cluster.leases import RUN_LABEL
from support.cpu.allocation import Allocation, CgroupState, NodeSnapshot, Quota, RunningContainer
from support.engine.needs import CONTROL_PLANE, HostChange
from support.engine.planner import Planner
from support.errors import NotRun
from support.kube.kinds import NODE, PRIORITY_CLASS
from support.kube.nfd_keys import FEATURE, LABELS
from support.node.record import ANNOTATION, ChangeRecord
from support.subjects.host.reboot import Reboot
from support.subjects.host.registration import COPY, NodeDeletion, copy_of, put_nodes_back
from support.subjects.host.resources import Change, hold_the_same
from support.subjects.nfd.needs import Rules
from support.vocabulary import needs_of
from tests.cpu.machines import LAB
from tests.standin.builders import STATIC_KUBELET, api_server, node, pod, run_on, workspace_on
from tests.standin.inspector import Inspectors

PINNED = CgroupState(frozenset({2, 3}), frozenset({2, 3}), frozenset({0}), memory_limit=2**27)
PINNED_POD = pod("db", "a", 2)
PINNED_POD["metadata"]["ownerReferences"] = [{"kind": "StatefulSet", "name": "db", "controller": True}]
NFD_LABELS = {f"{FEATURE}/{name}": "true" for name in ("by-hand", "by-nfd")}


@pytest.fixture(autouse=True)
def inspectors(monkeypatch):
    return Inspectors(monkeypatch)


@pytest.mark.parametrize(
    ("objects", "kubelet", "settings", "reason"),
    [
        ([node("a", True)], {}, {}, "reboots it; allow that with -D may_reboot=yes"),
        ([node("a")], {}, {"may_reboot": True}, "is not disposable, and the scenario reboots it"),
        ([node("a", True, {CONTROL_PLANE: ""})], {}, {"may_reboot": True}, "runs the control plane"),
        ([node("a", True), PINNED_POD], {}, {"may_reboot": True}, "under the pinned pod default/db"),
        ([node("a", True)], {"shutdownGracePeriod": "30s"}, {"may_reboot": True}, "graceful node shutdown"),
    ],
)
def test_no_node_is_rebooted_unless_that_is_allowed_and_safe(objects, kubelet, settings, reason):
    with pytest.raises(NotRun, match=reason):
        Planner(run_on(api_server(*objects, kubelet=STATIC_KUBELET | kubelet), **settings), [Reboot()]).place()


def test_may_reboot_gives_no_event_a_node_that_is_not_disposable(specification):
    changes = {need for each in specification.values() for need in needs_of(each) if isinstance(need, HostChange)}
    assert len(changes) == 7
    for need in changes:
        run = run_on(api_server(node("a"), kubelet=STATIC_KUBELET), may_reboot=True, next_kubelet="/opt/kubelet")
        with pytest.raises(NotRun, match="a is not disposable"):
            Planner(run, [need]).place()


def test_a_disposable_node_may_be_rebooted_with_consent():
    assert Planner(run_on(api_server(node("a", True)), may_reboot=True), [Reboot()]).place().candidates


@pytest.mark.parametrize(("part", "key"), [("spec", "providerID"), ("spec", "podCIDR"), ("metadata", "finalizers")])
def test_no_node_is_deleted_that_something_else_depends_on(part, key):
    tied = node("a", True)
    tied[part][key] = ["x"] if key == "finalizers" else "x"
    with pytest.raises(NotRun, match=f"has {key}, so deleting"):
        Planner(run_on(api_server(tied), may_reboot=True), [NodeDeletion()]).place()


@pytest.mark.parametrize("registers", [True, False])
def test_a_deleted_node_gets_back_what_its_owner_had_set(registers):
    labels = {"rack": "7"}
    old = node("a", True, labels, {"team": "ran"}, ["rack=7:NoSchedule"], capacity={"example.com/licence": "2"})
    old["metadata"]["uid"] = "old"
    metadata = {"labels": {RUN_LABEL: "run", COPY: "true"}, "annotations": {COPY: json.dumps(copy_of(old))}}
    server = api_server(PRIORITY_CLASS.manifest("keeper", metadata=metadata), *[node("a")] * registers)
    cluster = workspace_on(server).cluster
    put_nodes_back(cluster, "run")
    new = cluster.get(NODE, "a")
    assert new["metadata"]["labels"].keys() == {"rack", "kubernetes.io/hostname", "nodespec.test/disposable"}
    assert (new["metadata"]["annotations"], new["spec"]["taints"]) == ({"team": "ran"}, old["spec"]["taints"])
    assert new["status"]["capacity"]["example.com/licence"] == "2"
    assert server.names(PRIORITY_CLASS) == []


@pytest.mark.parametrize(("own_master", "kept"), [(False, {"by-hand", "by-nfd"}), (True, {"by-hand"})])
def test_only_what_the_runs_own_nfd_has_set_is_left_for_nfd_to_put_back(own_master, kept):
    annotations = {LABELS: "by-nfd", ANNOTATION: ChangeRecord(run="run", nfd_master=own_master).model_dump_json()}
    copy = copy_of(api_server(node("a", True, NFD_LABELS, annotations)).all(NODE)[0])
    assert {key.partition("/")[2] for key in copy["labels"] if key.startswith(FEATURE)} == kept
    assert (LABELS in copy["annotations"]) != own_master


def test_labels_that_the_run_puts_back_are_no_proof_of_an_installed_nfd():
    run = run_on(api_server(node("a", True, NFD_LABELS, {LABELS: "by-nfd"})), may_reboot=True)
    (candidate,) = Planner(run, [NodeDeletion()]).place().candidates
    with pytest.raises(NotRun, match="is labelled by an installed NFD"):
        NodeDeletion().check_node(replace(candidate, needs=[NodeDeletion(), Rules([])]))


def change(pinned=True, **fields):
    def allocation(cgroup):
        container = RunningContainer("p/app", cgroup, pinned)
        return Allocation(container, NodeSnapshot("a", LAB, frozenset(), (container,)))

    return [Change(allocation(PINNED), allocation(replace(PINNED, **fields)))]


@pytest.mark.parametrize(
    "fields",
    [
        {"cpus": frozenset({4, 5})},
        {"affinity": frozenset({2})},
        {"memory_nodes": frozenset({0, 1})},
        {"quota": Quota(1000, 100_000)},
        {"pod_quota": Quota(1000, 100_000)},
        {"memory_limit": 2**27 + 4096},
        {"pod_memory_limit": 2**27},
    ],
)
def test_each_change_to_a_pinned_container_is_found(fields):
    assert [each.kind for each in hold_the_same().judge(change(**fields)).findings] == ["resources-changed"]


def test_the_shared_pool_may_move_and_no_container_is_no_pass():
    assert hold_the_same().matches(change(pinned=False, cpus=frozenset({4, 5})))
    assert not hold_the_same().matches([])
