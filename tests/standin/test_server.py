"""The stand-in answers the real Cluster as an API server would."""

import pytest

from support.cluster import api
from support.cluster.api import ApiError
from support.deadlines import Wait
from support.kube.kinds import CONFIG_MAP, NAMESPACE, NODE, POD, name_of
from support.subjects.scheduling.kinds import QUEUE
from tests.standin.builders import STATIC_KUBELET, api_server, node, pod


def status_of(action):
    with pytest.raises(ApiError) as refusal:
        action()
    return refusal.value.status


@pytest.mark.parametrize(
    ("selector", "names"),
    [("pool=a", "a"), ("pool!=a", "bc"), ("pool", "ab"), ("!pool", "c"), ("pool in (a, b),pool notin (a)", "b")],
)
def test_label_selectors(selector, names):
    cluster = api_server(node("a", labels={"pool": "a"}), node("b", labels={"pool": "b"}), node("c")).cluster()
    assert "".join(map(name_of, cluster.each(NODE, labels=selector))) == names
    assert status_of(lambda: list(cluster.each(NODE, labels="pool=a=b"))) == 400


def test_field_selectors_and_pages(monkeypatch):
    monkeypatch.setattr(api, "PAGE", 1)
    cluster = api_server(pod("a", "n"), pod("b", "m"), pod("c", "n"), pod("d", "n", phase="Failed")).cluster()
    assert list(map(name_of, cluster.each(POD, fields="spec.nodeName=n,status.phase!=Failed"))) == ["a", "c"]


def test_a_patch_merges_unless_its_version_is_stale():
    cluster = api_server(node("n", labels={"old": "1"})).cluster()
    before = cluster.get(NODE, "n")
    after = cluster.patch(before, {"metadata": {"labels": {"old": None, "new": "2"}}})
    assert after["metadata"]["labels"] == {"kubernetes.io/hostname": "n", "new": "2"}
    assert status_of(lambda: cluster.patch(before, before)) == 409


def test_an_object_is_made_once_and_goes_with_its_namespace():
    server = api_server()
    cluster, manifest = server.cluster(), CONFIG_MAP.manifest("map", metadata={"namespace": "team"})
    assert status_of(lambda: cluster.create(manifest)) == 404
    namespace = cluster.create(NAMESPACE.manifest("team"))
    cluster.create(manifest, dry_run=True)
    cluster.create(manifest)
    assert status_of(lambda: cluster.create(manifest)) == 409
    cluster.delete(namespace)
    assert server.names(CONFIG_MAP) == []


def test_a_kind_can_be_forbidden_whether_or_not_it_is_served():
    server = api_server()
    cluster = server.cluster()
    assert cluster.serves(QUEUE)
    server.kinds.remove(QUEUE)
    assert not cluster.serves(QUEUE)
    assert list(cluster.each(QUEUE)) == []
    server.forbid(QUEUE)
    assert status_of(lambda: list(cluster.each(QUEUE))) == 403


def test_only_a_known_kubelet_answers():
    server = api_server(node("up"))
    server.add(node("down"))
    assert server.cluster().kubelet_config("up") == STATIC_KUBELET
    assert status_of(lambda: server.cluster().kubelet_config("down", retry_seconds=0)) == 503


def test_a_watch_ends_with_no_event():
    cluster = api_server(node("n")).cluster()
    assert list(cluster.changes(NODE, None, {}, 1)) == []
    assert list(map(name_of, cluster.watch(NODE, lambda found: False, Wait.REACTION))) == ["n"]
