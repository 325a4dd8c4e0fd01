"""`fit`, `show --pod` and their Thens as a user meets them, on a node with the telco example's kubelet."""

import json

import pytest
import yaml

from tests.admission.machines import container, spec
from tests.onlab import tools
from tests.onlab.runs import ROOT, Command, only

NODE, NAMESPACE = "worker-1", "ran"
NIC = "nodespec.test/nic"


@pytest.fixture(scope="module")
def lab():
    kubelet = f"--kubelet-config={ROOT / 'examples/telco/kubelet.yaml'}"
    with tools.lab("--nodes=1", "--without=nfd,local-path", "--devices", "--cores=4", kubelet):
        tools.kubectl("create", "namespace", NAMESPACE)
        tools.until(lambda: tools.objects("serviceaccounts", "-n", NAMESPACE), "the default account")
        yield


@pytest.fixture(autouse=True)
def no_pods_stay(lab):
    yield
    tools.kubectl("delete", "pods", "--all", "-n", NAMESPACE, "--grace-period=1")


def pod(name, *containers, **more):
    body = spec(*containers, **more)
    for each in body["containers"]:
        each["command"] = ["sh", "-c", "trap exit TERM; sleep 86400 & wait"]
    for each in [*body["containers"], *body.get("initContainers", [])]:
        each |= {"image": tools.lab_settings()["image"], "command": each.get("command", ["true"])}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": NAMESPACE}, "spec": body}


def outcome_of(manifest, name=None):
    """Has the scheduler place the pod."""
    name = name or manifest["metadata"]["name"]
    tools.kubectl("create", "-f-", stdin=json.dumps(manifest | {"metadata": {"name": name, "namespace": NAMESPACE}}))

    def decided():
        status = tools.objects("pod", "-n", NAMESPACE, name)[0]["status"]
        unscheduled = any(each.get("reason") == "Unschedulable" for each in status.get("conditions", []))
        return status.get("reason") or ("containerStatuses" in status and "admitted") or (unscheduled and "Pending")

    return tools.until(decided, f"a decision on {name}")


def nodespec(folder, *arguments):
    run = Command(folder, "nodespec", *map(str, arguments)).finish()
    assert run.code == 0, run.output
    return run.output


def as_json(output):
    return json.loads(output[output.index("{\n") :])


def with_nic(own):
    own["resources"]["limits"][NIC] = "1"
    return own


POD_LEVEL = {"resources": {"limits": {"cpu": "3", "memory": "200Mi"}}}
WORKLOADS = {
    "cores": lambda: pod("du", container("phy", 4, "200Mi", pages="8Mi")),
    "init-and-device": lambda: pod("du", with_nic(container("phy", 4)), init=[container("setup", 2)]),
    "pages": lambda: pod("du", container("phy", 2, pages="20Mi")),
    "pod-level": lambda: pod("du", container("phy", 3), **POD_LEVEL),
}


@pytest.mark.parametrize("name", WORKLOADS)
def test_as_many_copies_are_admitted_as_fit_says(tmp_path, name):
    manifest = WORKLOADS[name]()
    (file := tmp_path / "du.yaml").write_text(yaml.safe_dump(manifest))
    (said,) = as_json(nodespec(tmp_path, "fit", "-f", file, NODE, "-o", "json"))["nodes"]
    outcomes = [outcome_of(manifest, f"du-{number}") for number in range(said["copies"] + 1)]
    assert said["copies"] > 0
    assert outcomes == ["admitted"] * said["copies"] + [said["reason"] if said["scheduler_sends_next"] else "Pending"]


def test_a_rejection_is_explained_live_and_from_a_capture_and_each_change_admits_the_pod(tmp_path):
    big, capture = pod("big", container("phy", 6, "200Mi")), tmp_path / "node.zip"
    holders = [pod("du-a", container("phy", 4, "200Mi")), pod("du-b", container("phy", 4, "200Mi"))]
    assert [outcome_of(each) for each in (*holders, big)] == ["admitted", "admitted", "TopologyAffinityError"]
    assert "The node has changed since" not in nodespec(tmp_path, "show", "--pod=ran/big")
    (file := tmp_path / "du.yaml").write_text(yaml.safe_dump(pod("du", container("phy", 4, "200Mi", pages="8Mi"))))
    live = nodespec(tmp_path, "fit", "-f", file, NODE)
    nodespec(tmp_path, "capture", NODE, "-o", capture)
    assert nodespec(tmp_path, "fit", "-f", file, "--from", capture).partition("One copy")[2] in live
    (found,) = as_json(nodespec(tmp_path, "show", "--pod=ran/big", "--from", capture, "-ojson"))["admission"]["nodes"]
    smaller, fewer = found["changes"]
    assert (smaller["resources"], fewer["delete"]) == ({"phy": {"cpu": "4"}}, ["ran/du-a"])

    assert outcome_of(pod("smaller", container("phy", 4, "200Mi"))) == "admitted"
    assert outcome_of(big, "waiting") == "Pending"
    assert "it meets OutOfcpu" in nodespec(tmp_path, "show", "--pod=ran/waiting", only(NODE))
    tools.kubectl("delete", "pod", "-n", NAMESPACE, "waiting", "smaller", "du-a", "--grace-period=1")
    assert "it would be admitted" in nodespec(tmp_path, "show", "--pod=ran/big")
    assert outcome_of(big, "again") == "admitted"


def test_the_thens_pass_on_an_empty_node_and_fail_on_a_fragmented_one(tmp_path):
    (tmp_path / "du.yaml").write_text(yaml.safe_dump(pod("du", container("phy", 6))))
    feature = (ROOT / "examples/capacity/capacity.feature").read_text().replace("../telco/", "")
    (tmp_path / "capacity.feature").write_text(feature)
    for name, path in {"example": ROOT / "examples/capacity", "empty": tmp_path / "capacity.feature"}.items():
        run = Command(tmp_path / name, "nodespec", "run", path).finish()
        assert (run.code, list(run.outcomes.values())) == (0, ["passed"] * 2), run.output
    assert [outcome_of(pod(name, container("phy", 4))) for name in ("a", "b")] == ["admitted"] * 2
    run = Command(tmp_path / "fragmented", "nodespec", "run", tmp_path / "capacity.feature").finish()
    assert list(run.outcomes.values()) == ["failed"] * 2
    assert all("TopologyAffinityError stops the next" in each["reason"] for each in run.results.values())
