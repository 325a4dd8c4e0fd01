from datetime import timedelta

import pytest

from support.cluster.definitions import define
from support.cluster.leases import RUN_LABEL
from support.cluster.pods import ROLE_LABEL
from support.errors import SuiteError
from support.kube import kinds
from support.kube.kinds import CRD, LEASE, NAMESPACE, NODE, POD, PRIORITY_CLASS, name_of
from support.node.record import ANNOTATION, record_change
from support.run import leftovers
from support.run.leftovers import clean, dead_runs, leave
from support.run.sweep import DELETE_AFTER_RESTORE, DELETE_BEFORE_RESTORE, Sweep
from support.subjects.nfd.kinds import FEATURE_RULE, RESOURCE_TOPOLOGY
from support.subjects.scheduling.kinds import POD_GROUP, QUEUE, VOLCANO_COMMAND, VOLCANO_JOB
from support.subjects.volumes.kinds import STORAGE_CLASS
from tests.standin.builders import api_server, node, pod, workspace_on
from tests.standin.server import Refusal

VOLCANO = (QUEUE, POD_GROUP, VOLCANO_JOB, VOLCANO_COMMAND)
BASICS = {PRIORITY_CLASS, NAMESPACE, POD}


@pytest.fixture
def server():
    return api_server(node("a", taints=["theirs:NoSchedule"]), pod("theirs", "a"), QUEUE.manifest("default"))


def started(server, *made, **settings):
    """A run that has made a pod, and an object of each of these kinds."""
    workspace = workspace_on(server, **settings)
    workspace.create(POD.manifest("workload", metadata={"labels": {ROLE_LABEL: "workload"}}, spec={"nodeName": "a"}))
    for kind in made:
        workspace.create(kind.manifest(workspace.name("some"), spec={}))
    return workspace


def died(server, *made, **settings):
    workspace = started(server, *made, **settings)
    server.clock_ahead += timedelta(minutes=5)
    return workspace


def sweep(workspace, **more):
    def target_of(node):
        pytest.fail("no kubelet was changed")

    return Sweep(workspace.cluster, workspace.id, target_of, **more).run()


def left(server, workspace):
    return sorted({obj["kind"] for obj in server.all(labels=f"{RUN_LABEL}={workspace.id}")} - {"Lease"})


def test_all_that_a_run_made_goes_and_nothing_else(server):
    other = started(server, QUEUE)
    before = server.all()
    workspace = started(
        server, *{*DELETE_BEFORE_RESTORE, *DELETE_AFTER_RESTORE} - {NAMESPACE}, STORAGE_CLASS, namespace="default"
    )
    assert sweep(workspace) == []
    leave(workspace)
    assert server.all() == before
    assert left(server, other) == ["Namespace", "Pod", "PriorityClass", "Queue"]


def test_what_acts_on_a_node_goes_before_it_is_restored_and_the_priority_class_last(server):
    workspace = started(server, FEATURE_RULE, kinds.CLUSTER_ROLE, namespace="default")
    record_change(workspace.cluster, server.all(NODE)[0], workspace.id, taints=["ours"])
    server.requests.clear()
    sweep(workspace)
    order = list(dict.fromkeys(request.kind for request in server.writes if request.kind != LEASE))
    assert order == [FEATURE_RULE, POD, NODE, kinds.CLUSTER_ROLE, PRIORITY_CLASS]


def test_a_node_loses_the_runs_taint_and_record_and_keeps_its_own(server):
    (before,) = server.all(NODE)
    workspace = started(server)
    record_change(workspace.cluster, before, workspace.id, taints=["ours"])
    workspace.cluster.patch(before, {"spec": {"taints": [*before["spec"]["taints"], {"key": "ours"}]}})
    assert sweep(workspace) == []
    (after,) = server.all(NODE)
    assert (after["spec"], after["metadata"]["labels"]) == (before["spec"], before["metadata"]["labels"])
    assert ANNOTATION not in after["metadata"]["annotations"]


def test_what_does_not_go_is_named_and_the_run_stays_marked(server):
    workspace = started(server, kinds.CLUSTER_ROLE)
    workspace.create(QUEUE.manifest("stuck", metadata={"finalizers": ["example.com/keep"]}))
    assert sweep(workspace) == ["Queue stuck was deleted but does not go away"]
    assert left(server, workspace) == ["PriorityClass", "Queue"]


def test_a_lost_node_keeps_its_record(server):
    workspace = started(server)
    record_change(workspace.cluster, server.all(NODE)[0], workspace.id, taints=["ours"])
    assert sweep(workspace, lost={"a"}) == ["what the run has on a stays until that node is back or removed"]
    assert left(server, workspace) == ["Node", "PriorityClass"]


def test_a_server_that_is_away_ends_the_sweep_at_once(server):
    def refuse(request):
        raise ConnectionRefusedError("refused")

    workspace = started(server)
    server.hooks.append(refuse)
    server.requests.clear()
    (problem,) = sweep(workspace)
    assert problem.startswith("no answer from")
    assert {request.kind for request in server.requests} - {LEASE} == {kinds.PRIORITY_CLASS}


def test_a_run_needs_no_rights_for_kinds_that_it_did_not_make(server):
    workspace = started(server)
    server.forbid(*{*DELETE_BEFORE_RESTORE, *DELETE_AFTER_RESTORE} - BASICS, STORAGE_CLASS, CRD)
    assert sweep(workspace, made=BASICS) == []
    leave(workspace, made=BASICS)
    assert server.all(labels=RUN_LABEL) == []


def test_a_kind_that_it_made_and_cannot_list_is_a_problem(server):
    workspace = started(server, QUEUE, CRD)
    server.forbid(QUEUE, CRD)
    (problem,) = sweep(workspace, made={*BASICS, QUEUE, CRD})
    assert problem.startswith(f"cannot tell whether run {workspace.id} has left a Queue: queues is forbidden")
    assert "PriorityClass" in left(server, workspace)
    workspace.cluster.delete(server.all(PRIORITY_CLASS)[0])
    with pytest.raises(SuiteError, match="customresourcedefinitions is forbidden"):
        leave(workspace, made={*BASICS, QUEUE, CRD})


def test_what_others_made_with_the_runs_label_goes_too(server):
    workspace = started(server)
    server.add(POD_GROUP.manifest("by-a-controller", metadata={"labels": workspace.label}))
    assert sweep(workspace, made=BASICS) == []
    assert left(server, workspace) == []


def test_what_it_can_list_and_cannot_delete_is_a_problem(server):
    workspace = started(server)
    server.add(QUEUE.manifest("ours", metadata={"labels": workspace.label}))
    server.forbid(QUEUE, verbs=["delete"])
    (problem,) = sweep(workspace, made=BASICS)
    assert "cannot delete" in problem


def test_only_a_refusal_is_forgiven(server):
    def fail(request):
        if request.kind == QUEUE:
            raise Refusal(500, "the conversion webhook is down")

    workspace = started(server)
    server.hooks.append(fail)
    assert sweep(workspace, made=BASICS) == ["the conversion webhook is down (HTTP 500)"]


def test_clean_finds_all_of_a_dead_run_from_its_label_alone(server, capfd):
    before = server.all()
    dead = died(server, *{*DELETE_BEFORE_RESTORE, *DELETE_AFTER_RESTORE} - {NAMESPACE}, STORAGE_CLASS)
    assert dead_runs(server.cluster()) == [dead.id]
    assert clean(workspace_on(server)) == []
    assert server.all() == before
    assert "The cluster is clean" in "".join(capfd.readouterr())


def test_clean_needs_no_rights_for_kinds_that_the_cluster_lacks():
    server = api_server(node("a"))
    died(server)
    server.kinds -= set(VOLCANO)
    server.forbid(*VOLCANO)
    assert clean(workspace_on(server)) == []
    assert server.all(labels=RUN_LABEL) == []


def test_clean_never_calls_clean_what_it_could_not_list(server, capfd):
    dead = died(server, QUEUE, kinds.CLUSTER_ROLE)
    server.forbid(QUEUE)
    (problem,) = clean(workspace_on(server))
    assert problem.startswith(f"cannot tell whether run {dead.id} has left a Queue")
    assert "The cluster is clean" not in "".join(capfd.readouterr())
    assert left(server, dead) == ["PriorityClass", "Queue"]
    server.permit(QUEUE)
    assert clean(workspace_on(server)) == []
    assert server.all(labels=RUN_LABEL) == []


def test_clean_says_so_if_it_cannot_look_for_crds(server):
    died(server)
    server.forbid(CRD)
    (problem,) = clean(workspace_on(server))
    assert "customresourcedefinitions is forbidden" in problem


def test_clean_leaves_a_live_run_alone(server, monkeypatch):
    live = started(server, QUEUE)
    monkeypatch.setattr(leftovers, "live_runs", lambda cluster: [live.id])  # It would wait for a renewal.
    assert clean(workspace_on(server)) == []
    assert left(server, live) == ["Namespace", "Pod", "PriorityClass", "Queue"]


def test_clean_takes_a_dead_runs_leases_before_it_removes_anything(server):
    died(server)
    server.requests.clear()
    assert clean(workspace_on(server)) == []
    assert (server.writes[0].verb, server.writes[0].kind) == ("delete", LEASE)


def test_clean_leaves_a_run_alone_that_renews_its_lease_at_the_last_moment(server):
    def wake(request):
        if (request.verb, request.kind) == ("delete", LEASE):
            server.hooks.remove(wake)
            sleeper.leases._renew_one(f"run {sleeper.id}")

    sleeper = died(server)
    server.hooks.append(wake)
    assert clean(workspace_on(server)) == [f"run {sleeper.id} has come back to life, and is left alone"]
    assert left(server, sleeper) == ["Namespace", "Pod", "PriorityClass"]


def test_the_last_run_to_end_removes_the_crds(server):
    def establish(request):
        if (request.verb, request.kind) == ("create", CRD):
            request.body["status"] = {"conditions": [{"type": "Established", "status": "True"}]}

    server.hooks.append(establish)
    server.kinds.remove(RESOURCE_TOPOLOGY)
    first, last = started(server), started(server)
    define(first, RESOURCE_TOPOLOGY)
    sweep(first)
    leave(first)
    assert list(map(name_of, server.all(CRD))) == ["noderesourcetopologies.topology.node.k8s.io"]
    sweep(last)
    leave(last)
    assert server.all(CRD) == []
