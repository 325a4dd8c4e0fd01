"""Runs that a ClusterRole owns, and what the run on one node of a fleet asks of the API server."""

import pytest

from support.cluster import leases
from support.cluster.permissions import permit
from support.cluster.pods import container, pod_manifest
from support.errors import BadInput
from support.kube.kinds import CLUSTER_ROLE, CONFIG_MAP, LEASE, NAMESPACE, NODE, POD, PRIORITY_CLASS, ROLE
from support.run.leftovers import clean, dead_runs
from support.run.session import Session
from support.subjects.audit.needs import IsolatedNodes
from tests.standin.builders import api_server, node, run_on, workspace_on

AUDITOR = CLUSTER_ROLE.manifest("auditor", rules=[permit(PRIORITY_CLASS.group, PRIORITY_CLASS.plural, "create")])


@pytest.fixture
def server():
    return api_server(node("a", labels={"pool": "telco"}), node("b"), AUDITOR)


def start_a_pod(workspace, **metadata):
    pod = pod_manifest(workspace, "inspector", [container("a", "b")], "inspector")
    return workspace.create(pod | {"metadata": pod["metadata"] | metadata})


def dead_run(server, **settings):
    workspace = workspace_on(server, namespace="default", **settings)
    start_a_pod(workspace)
    workspace.leases.release()
    return workspace.id


def test_the_owner_has_the_pods_leases_and_priority_class_and_nothing_that_others_may_use(server):
    workspace = workspace_on(server, owner="auditor")
    start_a_pod(workspace)
    workspace.create(CONFIG_MAP.manifest("other"))
    made = server.all(labels=leases.RUN_LABEL)
    workspace.leases.release()
    owned = {each["kind"] for each in made if each["metadata"].get("ownerReferences")}
    assert owned == {POD.name, LEASE.name, PRIORITY_CLASS.name}


def test_an_owner_that_is_not_there_is_refused_before_anything_is_made(server):
    with pytest.raises(BadInput, match="owner absent is not a ClusterRole"):
        run_on(server, owner="absent")
    assert server.writes == []


def test_clean_takes_only_the_owners_runs_and_needs_only_its_rights(server):
    dead_run(server, owner="auditor")
    other = dead_run(server)
    server.forbid(CONFIG_MAP, ROLE, NAMESPACE)
    assert clean(workspace_on(server, owner="auditor")) == []
    assert (dead_runs(server.cluster()), len(server.all(POD))) == ([other], 1)


def test_clean_says_so_if_it_cannot_look_for_what_the_owner_may_create(server):
    server.add(AUDITOR | {"rules": [permit("*", "*", "*")]})
    run = dead_run(server, owner="auditor")
    server.forbid(ROLE)
    assert "cannot tell whether" in clean(workspace_on(server, owner="auditor"))[0]
    assert dead_runs(server.cluster()) == [run]


def test_the_sweep_of_one_node_lists_neither_all_pods_nor_all_nodes(server):
    other = workspace_on(server)
    other.open()  # As on a fleet, this run is not the last.
    session = Session(run_on(server, node_names=["a"]))
    start_a_pod(session.run.workspace)
    server.requests.clear()
    session.clean_up()
    other.leases.release()
    lists = [each for each in server.requests if each.verb == "list" and each.kind in (POD, NODE)]
    assert lists and all(each.namespace or each.query["fieldSelector"] for each in lists)
    assert (session.problems, server.all(labels=f"{leases.RUN_LABEL}={session.run.workspace.id}")) == ([], [])


def test_a_pod_in_another_namespace_is_still_swept(server):
    session = Session(run_on(server, node_names=["a"]))
    start_a_pod(session.run.workspace, namespace="default")
    session.clean_up()
    assert server.all(POD) == []


def test_node_names_narrow_the_given_nodes_and_never_widen_them(server):
    assert [each.name for each in run_on(server, nodes="all", node_names=["a"]).targets] == ["a"]
    with pytest.raises(BadInput, match="no node that matches nodes=pool=telco is named b"):
        run_on(server, nodes="pool=telco", node_names=["a", "b"])


@pytest.mark.parametrize(("name", "included"), [("a", True), ("b", False)])
def test_one_node_is_known_to_be_isolated_without_a_list_of_all(server, name, included):
    run = run_on(server, node_names=[name], isolated="pool=telco")
    server.requests.clear()
    assert IsolatedNodes.of(run).include(run.targets[0]) == included
    assert all(each.query["limit"] == 1 for each in server.requests)
