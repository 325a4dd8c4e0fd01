"""What `nodespec show` refuses, and what it says of a node that it cannot read."""

import pytest

from nodespec.cli import parse
from nodespec.commands import show
from support.cluster.leases import RUN_LABEL
from support.errors import BadInput
from support.kube.kinds import NAMESPACE, POD, PRIORITY_CLASS
from tests.audit.nodes import Node
from tests.standin.builders import api_server, node, pod, workspace_on
from tests.standin.live_nodes import read_from, server_of


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a node, a pod with --pod"),
        ("wroker-1", "there is no node 'wroker-1'; did you mean worker-1"),
        ("../pods", "there is no node '../pods'"),
        ("--pod=du", "--pod takes NAMESPACE/NAME"),
        ("--pod=", "--pod takes NAMESPACE/NAME"),
        ("--pod=ran/du worker-1", "leave out the node's name"),
        ("--pod=ran/duu", "there is no pod ran/duu; did you mean ran/du"),
        ("--pod=kube-system/du", "did you mean ran/du"),
        ("--pod=default/job", "pod default/job is Succeeded, and runs on no node"),
    ],
)
def test_bad_input_is_named(monkeypatch, arguments, message):
    pods = (pod("du", "worker-1", namespace="ran"), pod("job", "worker-1", phase="Succeeded"))
    server = api_server(node("worker-1"), *pods)
    monkeypatch.delenv("NODESPEC_SETTINGS", raising=False)
    monkeypatch.setattr(show, "connect", lambda settings: workspace_on(server))
    with pytest.raises(BadInput, match=message):
        show.main(parse(["show", *arguments.split()]))
    assert not server.all(PRIORITY_CLASS)


def test_it_ends_once_its_pod_has_gone_and_does_not_wait_for_the_namespace(monkeypatch):
    nodes = {"worker-1": Node()}
    server = server_of(nodes)
    read_from(nodes, monkeypatch.setattr)

    def linger(request):
        if (request.verb, request.kind) == ("create", NAMESPACE):
            request.body["metadata"]["finalizers"] = ["kubernetes"]

    server.hooks.append(linger)
    monkeypatch.delenv("NODESPEC_SETTINGS", raising=False)
    monkeypatch.setattr(show, "connect", lambda settings: workspace_on(server))
    assert show.main(parse(["show", "--pod=default/du"])) == 0
    (own,) = server.all(NAMESPACE, RUN_LABEL)
    assert "deletionTimestamp" in own["metadata"]
    assert (server.names(POD), server.names(PRIORITY_CLASS)) == (["du"], [])


def test_a_node_that_goes_down_is_named_before_the_clean_up_which_does_not_wait_for_it(monkeypatch):
    server, said, down = api_server(node("a")), [], node("a", ready=False)
    down["status"]["conditions"][0] |= {"reason": "KubeletNotReady", "message": "container runtime is down"}

    def stop_the_runtime(request):
        if (request.verb, request.kind) == ("create", POD):
            request.body["metadata"]["finalizers"] = ["no.runtime/ends-it"]
            server.add(down)

    server.hooks.append(stop_the_runtime)
    monkeypatch.delenv("NODESPEC_SETTINGS", raising=False)
    monkeypatch.setattr(show, "connect", lambda settings: workspace_on(server))
    for way in ("say", "complain"):
        monkeypatch.setattr(show.progress, way, said.append)
    assert show.main(parse(["show", "a"])) == 1
    _, unread, cleaning, left = said
    assert unread.endswith("on a is Pending (KubeletNotReady: container runtime is down)")
    assert cleaning.startswith("Cleaning up")
    assert left.startswith("what the run has on a stays until that node is back")
