"""What a manifest needs of the cluster's ports and storage, and how the workers of a run share a namespace."""

import json

import pytest

from support.catalog import SUBJECTS
from support.cluster.workspace import Workspace
from support.engine.planner import Planner
from support.engine.run import Run
from support.engine.world import World
from support.errors import NotRun
from support.kube.kinds import CONFIG_MAP, POD, Kind
from support.workloads.manifest.contents import read_manifest
from support.workloads.manifest.needs import needs_of_manifest
from support.workloads.manifest.rewrite import volumes_of
from support.workloads.manifest.turns import take_turn
from tests.standin.builders import api_server, node, pod, run_on, workspace_on

CLASS = Kind("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
VOLUME = Kind("v1", "PersistentVolume", "persistentvolumes", namespaced=False)
DEFAULT = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
APP = {"name": "app", "image": "app:1"}


@pytest.fixture
def needs(write, inspectors):
    def needs(*more, **spec):
        own = POD.manifest("app", metadata={"labels": {"app": "du"}}, spec={"containers": [APP]} | spec)
        return needs_of_manifest(write("\n---\n".join(map(json.dumps, (own, *more)))))

    return needs


def listening(**port):
    return [APP | {"ports": [{"containerPort": 80, **port}]}]


@pytest.mark.parametrize(
    ("spec", "is_taken"),
    [
        ({"containers": listening(hostPort=80)}, True),
        ({"containers": listening(), "hostNetwork": True}, True),
        ({"containers": listening(hostPort=80, hostIP="127.0.0.1")}, True),
        ({"containers": listening(hostPort=80, hostIP="127.0.0.2")}, False),
        ({"containers": listening(hostPort=80, protocol="UDP")}, False),
        ({"containers": listening()}, False),
    ],
)
def test_a_host_port_that_is_taken_is_named_with_its_holder(needs, spec, is_taken):
    run = run_on(api_server(node("a"), pod("web", "a", containers=listening(hostPort=80, hostIP="127.0.0.1"))))
    if is_taken:
        with pytest.raises(NotRun, match="a has given the host port 80/TCP of Pod app to the pod default/web"):
            Planner(run, needs(**spec)).place()
    else:
        assert Planner(run, needs(**spec)).place().candidates


def claiming(**spec):
    return [{"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": spec}}}]


@pytest.mark.parametrize(
    ("claim", "there", "lack"),
    [
        ({"storageClassName": "fsat"}, CLASS.manifest("fast"), "class fsat, which .* not have; did you mean fast"),
        ({}, CLASS.manifest("fast"), "names no storage class, and the cluster has no default one"),
        ({"storageClassName": "own"}, VOLUME.manifest("v", spec={"storageClassName": "own", "claimRef": {}}), "own"),
        ({"storageClassName": "own"}, VOLUME.manifest("v", spec={"storageClassName": "own"}), "the existing volume v"),
        ({"storageClassName": "kept"}, CLASS.manifest("kept", reclaimPolicy="Retain"), "would leave a disk behind"),
        ({}, CLASS.manifest("kept", metadata=DEFAULT, reclaimPolicy="Retain"), "the class kept retains"),
        ({"storageClassName": "nvme"}, CLASS.manifest("nvme", provisioner="kubernetes.io/no-provisioner"), "no prov"),
        ({"storageClassName": "fast"}, CLASS.manifest("fast"), None),
        ({}, CLASS.manifest("fast", metadata=DEFAULT), None),
    ],
)
def test_a_claim_must_get_a_new_volume_that_goes_with_it(needs, claim, there, lack):
    run = run_on(api_server(node("a"), there))
    if lack:
        with pytest.raises(NotRun, match=f"the volume data of Pod app in .*{lack}"):
            Planner(run, needs(volumes=claiming(**claim))).place()
    else:
        assert Planner(run, needs(volumes=claiming(**claim))).place().candidates


def test_a_claim_template_takes_the_place_of_the_volume_of_its_name(write):
    template = {
        "spec": {"containers": [APP], "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
    }
    claims = [{"metadata": {"name": "data"}, "spec": {"storageClassName": "fast"}}]
    spec = {"selector": {}, "template": template, "volumeClaimTemplates": claims}
    body = {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": spec}
    manifest = read_manifest(write(json.dumps(body)))
    assert volumes_of(manifest, manifest.workloads[0]) == claiming(storageClassName="fast")


def worker(server, run_id):
    other = workspace_on(server, namespace="default")
    return World(Run(Workspace(other.cluster, other.settings, run_id), subjects=SUBJECTS), ())


@pytest.mark.parametrize("maker", ["abc123-2", "abc123-0-2", "fff000-1"])
def test_only_another_runs_objects_keep_a_worker_out_of_a_namespace(needs, maker):
    labels = {"nodespec.test/run": maker, "app": "du"}
    theirs = CONFIG_MAP.manifest("cfg", metadata={"labels": labels}), pod("app-1", "b", labels=labels)
    run = worker(api_server(node("a"), *theirs), "abc123-1").run
    if maker.startswith("abc123"):
        assert Planner(run, needs(CONFIG_MAP.manifest("cfg"))).place().candidates
    else:
        with pytest.raises(NotRun, match="namespace default has the ConfigMap cfg"):
            Planner(run, needs(CONFIG_MAP.manifest("cfg"))).place()


def test_a_worker_waits_until_the_objects_of_another_are_gone():
    server = api_server(node("a"))
    first, second = worker(server, "abc123-1"), worker(server, "abc123-2")
    take_turn(first)
    first.create(CONFIG_MAP.manifest("cfg"))
    tries = []

    def end_first_at_third_try(request):
        if (request.verb, request.kind) == ("create", CONFIG_MAP):
            tries.append(request)
            if len(tries) == 3:
                first.close()

    server.hooks.append(end_first_at_third_try)
    take_turn(second)
    assert (len(tries), server.names(CONFIG_MAP, "nodespec.test/run=abc123-1")) == (3, [])
    second.close()
    assert server.names(CONFIG_MAP) == []


def test_nobody_waits_for_a_worker_that_has_gone():
    server = api_server(node("a"))
    first, second = worker(server, "abc123-1"), worker(server, "abc123-2")
    take_turn(first)
    first.workspace.leases.release()
    with pytest.raises(NotRun, match="has the objects that run abc123-1 has left"):
        take_turn(second)
