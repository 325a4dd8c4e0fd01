"""`fit`, `show --pod` and the Thens, on captures of constructed nodes and on the stand-in for the API server."""

import json
from dataclasses import replace

import pytest

from nodespec import ROOT
from nodespec.commands import fit, show
from support.bundles import capture
from support.kube.kinds import POD
from tests.admission.machines import BookedNode, container, spec, write_manifest
from tests.bundles import sources
from tests.standin import builders
from tests.standin.live_nodes import named, read_from, server_of


def fragmented():
    node = BookedNode()
    node.pinned("a", "2-3")
    node.pinned("b", "6-7")
    return node


def captured(path, **nodes):
    with path.open("wb") as file, capture.writing(file) as writer:
        for name, node in nodes.items():
            writer.add(replace(named(name, node).reading(), node=name)) if node else writer.add_unread(name, "is down")
    return path


def refused(node_name="worker-1", cpus=6, **status):
    pod = builders.pod("big", node_name, cpu=cpus)
    return pod | {"status": status or {"phase": "Failed", "reason": "TopologyAffinityError"}}


def as_json(said):
    return json.loads(said[said.index("{\n") :])


@pytest.fixture
def live(monkeypatch):
    def serve(node, *more):
        nodes = {"worker-1": node}
        server = server_of(nodes)
        for each in more:
            server.add(each)
        readings, _ = read_from(nodes, monkeypatch.setattr)
        for module in (fit, show):
            monkeypatch.setattr(module, "connect", lambda it: builders.workspace_on(server, nodes=it.nodes))
        return server, readings

    return serve


def test_fit_answers_for_each_node_of_a_capture_and_fails_if_one_is_unknown(command, tmp_path):
    path = captured(tmp_path / "pool.zip", empty=BookedNode(), used=fragmented(), down=None)
    arguments = "fit", "-f", write_manifest(tmp_path / "du.yaml", container("du", 6)), "--from", path
    code, said = command(*arguments, "-ojson")
    nodes = {each["name"]: each for each in as_json(said)["nodes"]}
    assert (code, {name: (each["copies"], each["reason"]) for name, each in nodes.items()}) == (
        1,
        {"empty": (1, "TopologyAffinityError"), "used": (0, "TopologyAffinityError"), "down": (None, "unknown")},
    )
    assert [nodes[name]["scheduler_sends_next"] for name in ("empty", "used")] == [False, True]
    assert nodes["used"]["stranded"]["cpu"] == 6
    code, said = command(*arguments, "used")
    assert code == 0 and "used: 0 copies" in said and "Free on each NUMA node: cpu 2, 4;" in said


APART = {"labelSelector": {"matchLabels": {"app": "du"}}, "topologyKey": "kubernetes.io/hostname"}
APART = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [APART]}}


@pytest.mark.parametrize(
    ("more", "own", "answer"),
    [
        ({}, {}, (5, "TopologyAffinityError")),
        ({"nodeSelector": {"pool": "gpu"}}, {}, (0, "NodeAffinity")),
        ({}, container("du", 2, vf=1), (0, "OutOfexample.com/vf")),
        ({}, {"ports": [{"containerPort": 80, "hostPort": 80}]}, (1, "NodePorts")),
        ({"affinity": APART}, {}, (1, "InterPodAffinity")),
        ({"tolerations": []}, {}, (0, "TaintToleration")),
        ({"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]}, {}, (None, "unknown")),
        ({"runtimeClassName": "kata"}, {}, (None, "unknown")),
    ],
)
def test_fit_on_a_live_node_heeds_more_than_resources_and_leaves_nothing(command, live, tmp_path, more, own, answer):
    node = BookedNode()
    node.object["spec"]["taints"] = [{"key": "ran", "effect": "NoSchedule"}]
    server, _ = live(node)
    more = {"tolerations": [{"key": "ran", "operator": "Exists"}]} | more
    _, said = command(
        "fit", "-f", write_manifest(tmp_path / "du.yaml", container("du", 2) | own, **more), "worker-1", "-ojson"
    )
    (found,) = as_json(said)["nodes"]
    assert (found["copies"], found["reason"]) == answer
    assert server.names(POD) == []


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"resources": {"limits": {"cpu": "two"}}}, "cpu: 'two' is not a quantity"),
        ({"overhead": {"cpu": "two"}}, "cpu: 'two' is not a quantity"),
        ({"init": [container("du", 1)]}, "has two containers named du"),
        ({}, "name a node, or several"),
    ],
)
def test_fit_names_bad_input(command, tmp_path, more, message):
    code, said = command("fit", "-f", write_manifest(tmp_path / "du.yaml", container("du", 2), **more))
    assert code == 2 and message in said


@pytest.mark.parametrize("bundle", [sources.sosreport, sources.must_gather])
def test_a_bundle_without_the_kubelets_bookings_gives_no_number(command, tmp_path, bundle):
    file = write_manifest(tmp_path / "du.yaml", container("du", 2))
    code, said = command("fit", "-f", file, "--from", bundle(tmp_path / "bundle", fragmented()), "-ojson")
    assert (code, [each["copies"] for each in as_json(said)["nodes"]]) == (1, [None])


def test_show_explains_a_rejection_and_its_json_still_has_the_node(command, tmp_path):
    node = fragmented()
    node.pods.append(refused())
    path = captured(tmp_path / "node.zip", **{"worker-1": node})
    code, said = command("show", "--pod=default/big", "--from", path, "-ojson")
    shown = as_json(said)
    (found,) = shown["admission"]["nodes"]
    assert (code, shown["format"], len(shown["nodes"][0]["cpus"])) == (0, 1, 12)
    assert [each["free"]["cpu"] for each in found["numa_nodes"]] == [2, 4]
    assert {"pod": "default/b", "resource": "cpu", "amount": 2, "numa_nodes": [1]} in found["in_the_way"]
    assert [each["text"] for each in found["changes"]] == [
        "give container app 4 CPUs instead of 6",
        "move default/b off the node",
    ]
    assert found["changed_since"] == []


def test_show_says_how_the_node_has_changed(command, live):
    node = BookedNode()
    node.pinned("late", "2-3")["status"]["startTime"] = "2027-01-01T10:00:01Z"
    live(node, refused(phase="Failed", reason="TopologyAffinityError", startTime="2027-01-01T10:00:00Z"))
    code, said = command("show", "--pod=default/big")
    assert code == 0 and "as it is now, it would be admitted" in said
    assert "Arrived after the rejection: default/late" in said


def test_show_says_where_the_pod_would_have_fitted(command, live):
    pod = refused()
    pod["spec"] |= spec(container("app", 6), init=[container("setup", 2)])
    live(BookedNode(), pod)
    assert "The sums leave room for setup on NUMA node 0, app on NUMA node 1" in command("show", "--pod=default/big")[1]


def test_a_pod_of_the_system_is_in_the_way_but_is_not_to_be_moved(command, live):
    node = BookedNode()
    node.pinned("dns", "6-7", namespace="kube-system")
    live(node, refused())
    said = command("show", "--pod=default/big")[1]
    assert "kube-system/dns" in said and "off the node" not in said


def test_a_pending_pod_is_explained_only_on_nodes_that_are_given(command, live):
    condition = {"type": "PodScheduled", "status": "False", "message": "1 Insufficient cpu."}
    _, readings = live(fragmented(), refused("", 8, phase="Pending", conditions=[condition]))
    code, said = command("show", "--pod=default/big")
    assert (code, readings) == (2, {}) and "-D nodes=SELECTOR. The scheduler says: 1 Insufficient cpu." in said
    code, said = command("show", "--pod=default/big", "-Dnodes=all")
    assert code == 0 and "The pod requests 8 CPUs, and other pods' requests leave 6 CPUs" in said
    assert "container app 4 CPUs instead of 8" in said  # The scheduler would place 6, and the kubelet reject them.


def test_the_thens_fail_on_a_fragmented_node_and_do_not_pass_on_an_unknown_one(judge, tmp_path):
    write_manifest(tmp_path / "du.yaml", container("du", 6))
    feature = (ROOT / "examples/capacity/capacity.feature").read_text()
    (tmp_path / "capacity.feature").write_text(feature.replace("../telco/", "").replace("2 copies", "1 copy"))
    path = captured(tmp_path / "pool.zip", good=BookedNode(), used=fragmented(), new=BookedNode(version="v1.99.0"))
    code, results = judge(path, "capacity.feature")
    assert (code, [each["outcome"] for each in results.values()]) == (1, ["failed"] * 2)
    for each in results.values():
        assert "used would admit 0 copies" in each["reason"] and "good" not in each["reason"]
    code, results = judge(path, "capacity.feature", "-Dnode_names=good,new")
    assert code == 1 and "failed" not in [each["outcome"] for each in results.values()]
