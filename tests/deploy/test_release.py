"""What a release may do, and what outlasts it. No night runs in the cluster, so any lab will do.

A run takes the release's settings and account, and starts on this machine.
"""

import json
import os

import pytest
import yaml
from kubernetes.client import ApiException, CoreV1Api
from kubernetes.config import new_client_from_config

from tests.deploy.programs import CHART, helm
from tests.deploy.release import HERE, MANIFEST, NAMESPACE, WORKLOAD, namespace
from tests.onlab import tools
from tests.onlab.runs import Command, only
from tests.onlab.strangers import manifest
from tests.onlab.tools import kubectl, lab_settings, objects, on_node, until

RELEASE = "r" * 52
ACCOUNT = f"system:serviceaccount:{NAMESPACE}:{RELEASE}"
STANDARD = 'Feature: Ours\n  Scenario: A quiet boot\n    Then every given node has the kernel argument "quiet"\n'
GATE = "example.com/Accepted"
HELD_BACK = "readiness.k8s.io/nodespec:NoSchedule"


@pytest.fixture(scope="module", autouse=True)
def place():
    with tools.lab(), namespace():
        try:
            yield
        finally:
            helm("uninstall", RELEASE, HERE, "--ignore-not-found")


def install(folder, **values):
    settings = {name: lab_settings()[name] for name in ("image", "timeout_scale") if name in lab_settings()}
    values |= {"image": "localhost/absent:1", "settings": settings, "nodes": "kubernetes.io/hostname=worker-1"}
    (folder / "values.yaml").write_text(yaml.safe_dump(values | {"schedule": "0 0 29 2 *"}))
    helm("upgrade", "--install", RELEASE, CHART, HERE, f"--values={folder / 'values.yaml'}", "--wait", "--timeout=3m")


def run_as_the_release(folder, feature, *arguments):
    (files,) = objects(f"configmap/{RELEASE}", HERE)
    config = yaml.safe_load(kubectl("config", "view", "--flatten"))
    config["users"][0]["user"] = {"token": kubectl("create", "token", RELEASE, HERE).strip()}
    for name, text in (files["data"] | {"kubeconfig": yaml.safe_dump(config), "own.feature": feature}).items():
        (folder / name).write_text(text)
    env = os.environ | {"KUBECONFIG": str(folder / "kubeconfig"), "NODESPEC_SETTINGS": str(folder / "settings.yaml")}
    words = ["--each-node", f"-Dmetrics_file={folder / 'metrics.prom'}", str(folder / "own.feature"), *arguments]
    return Command(folder, "nodespec", "run", *words, env=env).finish()


def test_it_installs_with_a_class_that_waits_and_its_claim_outlasts_it(tmp_path):
    assert objects("storageclass/local-path")[0]["volumeBindingMode"] == "WaitForFirstConsumer"
    install(tmp_path)
    (claim,) = objects("pvc", HERE)
    assert claim["status"]["phase"] == "Bound"
    helm("uninstall", RELEASE, HERE)
    install(tmp_path)
    (kept,) = objects("pvc", HERE)
    assert kept["metadata"]["uid"] == claim["metadata"]["uid"] and "deletionTimestamp" not in kept["metadata"]


def refusal(*arguments, stdin=""):
    try:
        kubectl(*arguments, f"--as={ACCOUNT}", "--dry-run=server", stdin=stdin)
    except RuntimeError as error:
        return str(error)
    return ""


def test_the_default_role_writes_its_own_leases_and_priority_classes_and_no_others(tmp_path):
    install(tmp_path)
    (role,) = objects(f"clusterrole/nodespec.{NAMESPACE}.{RELEASE}")
    owner = {key: role[key] for key in ("apiVersion", "kind")} | {key: role["metadata"][key] for key in ("name", "uid")}
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "nodespec-other"}}
    kubectl("create", "-f-", stdin=json.dumps(lease))
    kubectl("create", "priorityclass", "somebodys", "--value=5")
    try:
        until(lambda: "its own runs" in refusal("delete", "priorityclass/somebodys"), "the policy to take effect", 30)
        assert "its own runs" in refusal("delete", "lease/nodespec-other")
        assert "its own runs" in refusal("create", "priorityclass", "another", "--value=5")
        adoption = json.dumps({"metadata": {"ownerReferences": [owner]}})
        assert "only the objects of a run" in refusal("patch", "lease/nodespec-other", "--type=merge", "-p", adoption)
    finally:
        kubectl("delete", "priorityclass/somebodys", "lease/nodespec-other")
    run = run_as_the_release(tmp_path, STANDARD, "features/audit", "--name=A quiet boot", "--name=AUDIT-06")
    assert (run.code, run.report["problems"]) == (0, []), run.output
    assert run.outcomes["own: A quiet boot/1"] == run.outcomes["AUDIT-06/1"] == "passed", run.output
    assert objects("priorityclasses,leases", "--selector=nodespec.test/run") == []


def test_the_full_role_runs_a_manifest_with_a_secret_a_service_and_a_role(tmp_path):
    install(tmp_path, role="full", features={"own.feature": WORKLOAD}, manifests={"app.yaml": MANIFEST})
    (tmp_path / "app.yaml").write_text(MANIFEST)
    run = run_as_the_release(tmp_path, WORKLOAD)
    assert (run.code, run.report["verdict"]) == (0, "pass"), run.output
    assert "planted-word" not in kubectl("get", "configmaps,cronjobs,jobs,pods", "-A", "-o", "json")


def conditions():
    return {each["type"]: each for each in objects("node/worker-1")[0]["status"]["conditions"]}


def status_refusal(changes):
    """kubectl would first read nodes/status, which the account may not."""
    with new_client_from_config(os.environ["KUBECONFIG"]) as client:
        client.set_default_header("Impersonate-User", ACCOUNT)
        try:
            CoreV1Api(client).patch_node_status("worker-1", changes, dry_run="All")
        except ApiException as error:
            return json.loads(error.body)["message"]
    return ""


@pytest.fixture
def held_back(tmp_path):
    """worker-1 has the taint of a readiness controller, and afterwards loses the gate's condition."""
    kubectl("taint", "node", "worker-1", HELD_BACK)
    yield
    kubectl("taint", "node", "worker-1", f"{HELD_BACK}-")
    Command(tmp_path, "nodespec", "clean", f"-Dremove_gate={GATE}", "-Dnodes=all").finish()


def test_a_gate_follows_the_verdict_of_a_node_that_is_held_back(tmp_path, held_back):
    install(tmp_path, gate=GATE, reports={"persist": False})
    others = {kind: each["status"] for kind, each in conditions().items()}
    run = run_as_the_release(tmp_path, STANDARD, "features/audit/next_restart.feature")
    passed = conditions()[GATE]
    assert (run.code, passed["status"], passed["reason"]) == (0, "True", "NodespecPassed"), run.output
    assert run.report["run"] in passed["message"]

    heartbeat = conditions()["Ready"]["lastHeartbeatTime"]
    on_node("worker-1", "systemctl restart kubelet")
    until(lambda: (it := conditions()["Ready"])["lastHeartbeatTime"] > heartbeat and it["status"] == "True", "a status")
    assert conditions()[GATE] == passed

    (tmp_path / "app.yaml").write_text(manifest("app", None, {}))
    (tmp_path / "app.feature").write_text(WORKLOAD)
    run = Command(tmp_path, "nodespec", "run", f"-Dgate={GATE}", only("worker-1"), str(tmp_path / "app.feature"))
    assert run.finish().code == 0, run.output
    again = conditions()[GATE]
    assert again["lastHeartbeatTime"] > again["lastTransitionTime"] == passed["lastTransitionTime"]

    run = run_as_the_release(tmp_path, STANDARD.replace('"quiet"', '"nosuch"'))
    failed = conditions()[GATE]
    assert (run.code, failed["status"], failed["reason"]) == (1, "False", "NodespecFailed"), run.output
    assert failed["message"].endswith("failed own: A quiet boot") and run.report["problems"] == []
    assert failed["lastTransitionTime"] > passed["lastTransitionTime"]

    assert Command(tmp_path, "nodespec", "clean", f"-Dremove_gate={GATE}", "-Dnodes=all").finish().code == 0
    assert {kind: each["status"] for kind, each in conditions().items()} == others


def test_the_default_role_may_change_the_gates_condition_and_nothing_else_of_a_node(tmp_path):
    own = {"status": {"conditions": [{"type": GATE, "status": "True"}]}}
    install(tmp_path, reports={"persist": False})
    assert 'cannot patch resource "nodes/status"' in status_refusal(own)
    run = run_as_the_release(tmp_path, STANDARD, f"-Dgate={GATE}")
    assert run.code == 2 and "gate needs a permission that you lack: patch nodes/status" in run.output, run.output

    install(tmp_path, gate=GATE, reports={"persist": False})
    not_ready = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    until(lambda: "only the condition" in status_refusal(not_ready), "the policy to take effect", 30)
    assert status_refusal(own) == ""
    for changes in (
        {"status": {"conditions": [{"type": "example.com/Other", "status": "True"}]}},
        {"status": {"conditions": [{"type": "Ready", "$patch": "delete"}]}},
        {"status": {"capacity": {"example.com/card": "1"}}},
        {"status": {"addresses": None}},
        {"status": {"volumesInUse": ["a"]}},
        {"metadata": {"labels": {"nodespec.test/disposable": "maybe"}}},
        {"metadata": {"annotations": None}},
        {"metadata": {"finalizers": ["example.com/hold"]}},
    ):
        assert "only the condition" in status_refusal(changes), changes
    assert 'cannot patch resource "nodes"' in refusal("label", "node/worker-1", "a=b")
    # A pod whose ConfigMap goes before the kubelet has mounted it takes minutes to delete.
    until(lambda: all("Pull" in json.dumps(pod["status"]) for pod in objects("pods", HERE)), "the check's pod to start")
