"""What `nodespec show` refuses, before it starts anything."""

import pytest

from nodespec.cli import parse
from nodespec.commands import show
from support.errors import BadInput
from support.kube.kinds import PRIORITY_CLASS
from tests.standin.builders import api_server, node, pod, workspace_on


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
