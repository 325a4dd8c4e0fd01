"""How much of a node a user's manifest needs, and how much it may have."""

import json

import pytest

from support.engine.planner import Planner
from support.errors import NotRun
from support.workloads.manifest.needs import needs_of_manifest
from tests.standin.builders import STATIC_KUBELET, api_server, node, pod, run_on

GPU = "example.com/gpu"
NODE = {GPU: "8", "hugepages-2Mi": "64Mi", "ephemeral-storage": "10Gi"}


def container(name, amounts, **fields):
    return {"name": name, "image": "app:1", "resources": {"requests": amounts, "limits": amounts}, **fields}


@pytest.fixture
def place(write, inspectors):
    def place(spec, *objects, replicas=1, kubelet=STATIC_KUBELET):
        path = write(json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"}, "spec": spec}))
        return (
            Planner(run_on(api_server(*objects, kubelet=kubelet)), needs_of_manifest(path, replicas)).place().candidates
        )

    return place


@pytest.mark.parametrize(
    ("resource", "reason"),
    [
        (GPU, f"has 4 of {GPU} that no pod has requested, and the scenario requests 6"),
        ("cpu", "has 5000m of CPU that no pod has requested, and the scenario requests 6000m"),
    ],
)
def test_an_init_container_runs_beside_the_sidecars_before_it(place, resource, reason):
    early = [container("side", {resource: 2}, restartPolicy="Always"), container("init", {resource: 4})]
    spec = {"initContainers": early, "containers": [container("app", {resource: 1})]}
    with pytest.raises(NotRun, match=reason):
        place(spec, node("a", disposable=True, capacity={GPU: "4"}), pod("other", "a", 6, guaranteed=False))
    assert place(spec, node("a", disposable=True, capacity={GPU: "6"}), pod("other", "a", 5, guaranteed=False))


@pytest.mark.parametrize(
    ("resource", "half", "more", "shown"),
    [
        ("memory", "8Gi", "16Gi", "16 GiB of the 16 GiB of memory"),
        ("hugepages-2Mi", "32Mi", "34Mi", "34 MiB of the 64 MiB of hugepages-2Mi"),
        ("ephemeral-storage", "5Gi", "6Gi", "6 GiB of the 10 GiB of ephemeral-storage"),
        (GPU, "4", "5", f"5 of the 8 of {GPU}"),
        ("cpu", "6", "10500m", "10.5 of the 12 of cpu"),
    ],
)
def test_only_a_disposable_node_gives_over_half_of_what_it_has_free(place, resource, half, more, shown):
    modest, greedy = ({"containers": [container("app", {resource: each})]} for each in (half, more))
    assert place(modest, node("a", capacity=NODE))
    assert place(greedy, node("a", disposable=True, capacity=NODE))
    with pytest.raises(NotRun, match=f"a is not disposable, and the scenario requests {shown} .*: over half"):
        place(greedy, node("a", capacity=NODE))


def test_replicas_add_up_and_other_peoples_requests_are_not_free(place):
    spec = {"containers": [container("app", {"cpu": 3})]}
    assert place(spec, node("a"), replicas=2)
    with pytest.raises(NotRun, match="requests 6 of the 10 of cpu"):
        place(spec, node("a"), pod("other", "a", 2, guaranteed=False), replicas=2)


def test_a_nodes_only_device_can_be_tested(place):
    assert place({"containers": [container("app", {GPU: 1})]}, node("a", capacity={GPU: "1"}))


@pytest.mark.parametrize("side", ["requests", "limits"])
def test_the_pods_own_resources_count(place, side):
    with pytest.raises(NotRun, match="requests 16 GiB of the 16 GiB of memory"):
        place({"resources": {side: {"memory": "16Gi"}}, "containers": [container("app", {})]}, node("a"))


def test_the_replicas_that_fit_a_numa_node_are_counted(place):
    spec = {"containers": [container("app", {"cpu": 3, "memory": "1Gi"})]}
    kubelet = STATIC_KUBELET | {"topologyManagerPolicy": "single-numa-node", "topologyManagerScope": "pod"}
    assert place(spec, node("a", disposable=True), replicas=3, kubelet=kubelet)
    spec = {"containers": [container("app", {"cpu": 5, "memory": "1Gi"})]}
    with pytest.raises(NotRun, match="a has room for 1 of the 2 pinned pods: the next finds no NUMA node with 5"):
        place(spec, node("a", disposable=True), replicas=2, kubelet=kubelet | {"reservedSystemCPUs": "0-1"})
