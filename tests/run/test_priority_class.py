"""Admission may learn of the run's priority class a moment after it was made."""

import pytest

from support.cluster.pods import container, create, pod_manifest
from support.errors import NotRun
from support.kube.kinds import POD
from tests.standin.builders import api_server, node, run_on
from tests.standin.server import Refusal


def create_after(refusals, name=None):
    server = api_server(node("a"))
    workspace, left = run_on(server).workspace, iter(range(refusals))

    def admission(request):
        if (request.verb, request.kind) == ("create", POD) and next(left, None) is not None:
            raise Refusal(403, f"no PriorityClass with name {name or workspace.priority_class} was found")

    server.hooks.append(admission)
    create(workspace, pod_manifest(workspace, "tool", [container("app", "app:1")], "tool"))
    return server


def test_a_pod_waits_for_the_runs_own_class():
    assert len(create_after(1).all(POD)) == 1


def test_another_class_is_not_waited_for():
    with pytest.raises(NotRun, match="no PriorityClass with name theirs"):
        create_after(1, "theirs")
