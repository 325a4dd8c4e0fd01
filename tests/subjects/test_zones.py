"""The steps about NUMA zones."""

import pytest

from support.errors import SuiteError
from support.kube.kinds import POD
from support.node.cpus import NodeCpus
from support.subjects.nfd.kinds import RESOURCE_TOPOLOGY
from support.subjects.topology_updater.figures import FINGERPRINT, fingerprint
from support.subjects.topology_updater.observer import Zones
from tests.standin.builders import api_server, node, pod
from tests.subjects.stage import start_pods

AT_REST = "Given a topology updater\nAnd the updater has seen the node at rest\n"


class Updater:
    """Before each list of them, publishes n1's zones with the fingerprint of its pods."""

    def __init__(self, server):
        self.server, self.awake, self.available = server, True, 5
        server.hooks.append(self)

    def __call__(self, request):
        if (request.verb, request.kind) == ("list", RESOURCE_TOPOLOGY) and self.awake:
            pods = ((each["metadata"]["namespace"], each["metadata"]["name"]) for each in self.server.all(POD))
            cpu = {"name": "cpu", "capacity": "6", "allocatable": "5", "available": str(self.available)}
            zones = [{"name": "node-0", "type": "Node", "resources": [cpu]}]
            attributes = [{"name": FINGERPRINT, "value": fingerprint(pods)}]
            self.server.add(RESOURCE_TOPOLOGY.manifest("n1", zones=zones, attributes=attributes))


@pytest.fixture
def zones(stage, monkeypatch):
    monkeypatch.setattr(NodeCpus, "settle", lambda _: None)
    server = start_pods(api_server(node("n1")))
    made = stage(server)
    made.updater = Updater(server)
    made.run.targets[0].inspector = type("Inspector", (), {"kubelet_root": "/var/lib/kubelet"})
    return made


def test_only_a_resource_of_the_node_can_be_hidden(zones):
    with pytest.raises(SuiteError, match="no resource memroy; did you mean memory"):
        zones.play('Given a topology updater\nThen no zone shows "memroy"')
    with pytest.raises(AssertionError, match="zone node-0 has it"):
        zones.play('Given a topology updater that excludes "cpu"\nThen no zone shows "cpu"')
    zones.play('Given a topology updater\nThen no zone shows "memory"')


def test_excluding_memory_proves_nothing_where_the_kubelet_reports_none(zones):
    with pytest.raises(SuiteError, match="`the static memory manager`"):
        zones.play('Given a topology updater that excludes "memory"\nThen no zone shows "memory"')


@pytest.mark.parametrize(
    "then", ["the available CPUs are as they were before", "a scan that has seen the pod finds no fewer CPUs available"]
)
def test_a_comparison_needs_a_baseline_and_a_pod(zones, then):
    with pytest.raises(SuiteError, match="`the updater has seen the node at rest`"):
        zones.play(f"Given a topology updater\nThen {then}")
    with pytest.raises(SuiteError, match="no earlier step has run a pod"):
        zones.play(f"{AT_REST}Then {then}")


def test_figures_that_never_moved_count_only_from_a_later_scan(zones):
    zones.play(AT_REST + "Then the available CPUs are as they were before", until="as they were")
    zones.world.made.append(zones.server.add(pod("app", "n1")))
    zones.updater.awake = False
    with pytest.raises(AssertionError, match="is not that of the pods on the node"):
        zones.play()


def test_figures_that_were_seen_to_fall_must_come_back(zones):
    observer = Zones.of(zones.play(AT_REST).world)
    zones.updater.available = 4
    observer.expect_fall("cpu", {"node-0": 1})
    with pytest.raises(AssertionError, match="has available cpu 4, not 5"):
        observer.expect_fall("cpu", {})
    zones.updater.available = 5
    observer.expect_fall("cpu", {})


def test_a_pod_that_takes_nothing_passes(zones):
    zones.play(AT_REST + "Then a scan that has seen the pod finds no fewer CPUs available", until="a scan")
    zones.world.made.append(zones.server.add(pod("app", "n1")))
    assert not zones.play().steps


def test_the_version_is_that_of_the_installed_updater(stage):
    updater = pod("updater", "n1", image="example.com/nfd-topology-updater:v0.17.3")
    assert stage(api_server(node("n1"), updater)).plan("NRT-01/1").run.versions["nfd"] == "v0.17.3"
