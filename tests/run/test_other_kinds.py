from datetime import timedelta

import pytest

from support.cluster.api import ApiError
from support.cluster.leases import RUN_LABEL
from support.kube.kinds import LEASE, POD, ROLE, Kind
from support.run.leftovers import clean
from support.run.session import Session
from tests.standin.builders import api_server, node, run_on, workspace_on

DEPLOYMENT = Kind("apps/v1", "Deployment", "deployments")
RUNTIME_CLASS = Kind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", False)


@pytest.mark.parametrize("settings", [{}, {"namespace": "default"}])
def test_clean_removes_kinds_that_the_suite_does_not_know(settings):
    server = api_server(node("a"))
    server.kinds |= {DEPLOYMENT, RUNTIME_CLASS}
    server.add(DEPLOYMENT.manifest("theirs"))
    dead = workspace_on(server, **settings)
    for kind in (DEPLOYMENT, RUNTIME_CLASS):
        dead.create(kind.manifest("ours"))
    server.clock_ahead += timedelta(minutes=5)
    assert clean(workspace_on(server)) == []
    assert server.all(labels=RUN_LABEL) == []
    assert server.names(DEPLOYMENT) == ["theirs"]


def test_a_controller_goes_before_its_pods():
    server = api_server(node("a"))
    server.kinds.add(DEPLOYMENT)
    dead = workspace_on(server, namespace="default")
    dead.create(DEPLOYMENT.manifest("ours"))
    dead.create(POD.manifest("ours", spec={"nodeName": "a"}))
    server.clock_ahead += timedelta(minutes=5)
    clean(workspace_on(server))
    assert [each.kind for each in server.writes if each.verb == "delete"][:3] == [LEASE, DEPLOYMENT, POD]


@pytest.mark.parametrize("kind", [DEPLOYMENT, ROLE])
@pytest.mark.parametrize("made_one", [False, True])
def test_a_kind_that_the_run_was_never_allowed_to_create_is_not_missed(kind, made_one):
    server = api_server(node("a"))
    server.kinds.add(kind)
    session = Session(run_on(server))
    if made_one:
        session.run.workspace.create(kind.manifest("first"))
    server.forbid(kind)
    with pytest.raises(ApiError):
        session.run.workspace.create(kind.manifest("refused"))
    session.clean_up()
    assert ["cannot tell whether" in each for each in session.problems] == [True] * made_one
