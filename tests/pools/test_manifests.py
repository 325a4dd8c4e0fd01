"""Reading a user's manifest, and what a run makes of it."""

import json
import re

import pytest
import yaml

from nodespec import ROOT
from support.engine.planner import Planner
from support.errors import BadInput, NotRun
from support.workloads.manifest.contents import read_manifest, template_of
from support.workloads.manifest.needs import needs_of_manifest
from support.workloads.manifest.rewrite import pod_of, supporting_object
from tests.standin.builders import STATIC_KUBELET, api_server, node, pod, run_on, workspace_on

DU = (ROOT / "examples/telco/du.yaml").read_text()
PAGES = {"hugepages-2Mi": "64Mi"}
POD = """\
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
    - name: app
      image: app:1
      resources:
        limits: {cpu: 2, memory: 1Gi}
"""


def other(kind, version="v1", more=""):
    return f"---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: other}}\n{more}"


def made(path, **settings):
    manifest = read_manifest(path)
    return pod_of(workspace_on(api_server(node("a")), **settings), manifest, manifest.workloads[0], "a")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.encode("utf-16"),
        lambda text: "---\n# Source: chart/templates/off.yaml\n---\n" + text + "---\n",
        lambda text: text.replace("  name: du\n", "  name: du\n  annotations:\n"),
        lambda text: text.replace("labels: {app: du}\n    spec", "labels: {app: du, app: du}\n    spec"),
        lambda text: json.dumps({"apiVersion": "v1", "kind": "List", "items": list(yaml.safe_load_all(text))}),
    ],
)
def test_a_manifest_as_people_have_it_reads_like_a_clean_one(write, save):
    clean, saved = read_manifest(write(DU)), read_manifest(write(save(DU)))
    assert [str(each) for each in (*saved.workloads, *saved.supporting)] == ["Deployment du", "ConfigMap du"]
    assert template_of(saved.workloads[0]) == template_of(clean.workloads[0])


@pytest.mark.parametrize(("text", "value"), [("0644", 420), ("0o644", 420), ("420", 420), ("0x1a4", 420)])
def test_numbers_are_read_as_kubectl_reads_them(write, text, value):
    volume = f"  volumes: [{{name: v, secret: {{secretName: 12:30, defaultMode: {text}}}}}]\n"
    assert made(write(POD + volume))["spec"]["volumes"][0]["secret"] == {"secretName": "12:30", "defaultMode": value}


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (POD.replace("resources", "resouces"), 8, "unknown name 'resouces'; did you mean resources?"),
        (POD + "  nodeselector: {a: b}\n", 10, "did you mean nodeSelector?"),
        (POD + "      env: [{name: A, value: 1}]\n", 10, "value: input should be a valid string"),
        (POD.replace("1Gi", "1GB"), 9, "'1GB' is not a quantity"),
        (POD + "        requests: {cpu: 3}\n", 10, "the request 3 is above the limit 2"),
        (POD.replace("      image: app:1\n", ""), 6, "has no image"),
        (POD.replace("{name: app}", "{name: {{ .Release.Name }} }"), 3, "helm template"),
        (POD.replace("kind: Pod\n", ""), 1, "has no kind"),
        (POD.replace("kind: Pod", "kind: pod"), 2, "did you mean Pod?"),
        (DU.replace("apps/v1", "extensions/v1beta1"), 14, "has the apiVersion apps/v1"),
        (POD + other("ClusterRole", "rbac.authorization.k8s.io/v1"), 12, "ClusterRole other is cluster-wide"),
        (POD + "---\n" + POD, 13, "Pod app is in the file twice"),
        (
            POD + "  volumes: [{name: v, persistentVolumeClaim: {claimName: live}}]\n",
            10,
            "claim live is not in the file",
        ),
        ("- a\n", 1, "expected a Kubernetes object"),
        ("", 1, "the file has no Pod"),
        (POD + "\t", 10, "not valid YAML"),
    ],
)
def test_a_mistake_gets_its_file_line_and_cause(write, content, line, cause):
    path = write(content)
    with pytest.raises(BadInput, match=f"^{re.escape(str(path))}:{line}: .*{re.escape(cause)}"):
        read_manifest(path)


def test_what_could_start_pods_or_take_traffic_is_not_created(write):
    hook = POD.replace("{name: app}", "{name: check, annotations: {helm.sh/hook: test}}")
    more = other("Ingress", "networking.k8s.io/v1") + other("Job", "batch.volcano.sh/v1alpha1") + "---\n" + hook
    manifest = read_manifest(write(POD + more))
    assert [list(map(str, each)) for each in (manifest.workloads, manifest.supporting, manifest.others)] == [
        ["Pod app"],
        [],
        ["Ingress other", "Job other"],
    ]


def test_the_pod_runs_only_on_the_planned_node_and_evicts_nobody(write):
    terms = [{"matchExpressions": [{"key": key, "operator": "Exists"}]} for key in "ab"]
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    own = f"  nodeName: live\n  priority: 9\n  priorityClassName: critical\n  affinity: {json.dumps(affinity)}\n"
    metadata = "{name: app, namespace: live, finalizers: [x], labels: {nodespec.test/role: inspector}}"
    found = made(write(POD.replace("{name: app}", metadata) + own))
    only_a = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}
    required = found["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    assert required["nodeSelectorTerms"] == [term | only_a for term in terms]
    assert found["spec"]["priorityClassName"].startswith("nodespec-")
    assert not {"nodeName", "priority"} & found["spec"].keys()
    assert found["metadata"].keys() == {"name", "labels"}
    assert found["metadata"]["labels"] == {"nodespec.test/role": "workload"}


def test_a_claim_is_the_pods_own_and_binds_no_existing_volume(write):
    volume = "  volumes: [{name: v, persistentVolumeClaim: {claimName: other}}]\n"
    claim = other("PersistentVolumeClaim", more="spec: {volumeName: live, storageClassName: fast}")
    template = {"volumeClaimTemplate": {"spec": {"storageClassName": "fast"}}}
    assert made(write(POD + volume + claim))["spec"]["volumes"] == [{"name": "v", "ephemeral": template}]


def test_a_service_gets_no_address_outside_the_cluster(write):
    spec = (
        "spec: {type: LoadBalancer, clusterIP: 10.0.0.1, externalIPs: [192.0.2.1], ports: [{port: 1, nodePort: 30001}]}"
    )
    (service,) = read_manifest(write(POD + other("Service", more=spec))).supporting
    found = supporting_object(service, workspace_on(api_server()).namespace)
    assert found["spec"] == {"type": "ClusterIP", "ports": [{"port": 1}]}


def test_the_default_image_follows_the_setting(write):
    assert made(write(DU), image="mirror/busybox:1")["spec"]["containers"][0]["image"] == "mirror/busybox:1"
    assert made(write(POD), image="mirror/busybox:1")["spec"]["containers"][0]["image"] == "app:1"


@pytest.mark.parametrize(
    ("content", "worker", "reason"),
    [
        (DU, node("a"), "a has no hugepages-2Mi, and the scenario requests 16 MiB"),
        (POD + "  nodeSelector: {pool: gpu}\n", node("a"), "a is not a node for Pod app, which selects pool=gpu"),
        (POD.replace("cpu: 2", "cpu: 6"), node("a"), "a is not disposable, and the scenario pins 6 of its 11"),
        (POD.replace("cpu: 2", "cpu: 2, example.com/gpu: 2"), node("a", capacity={"example.com/gpu": "1"}), "has 1 of"),
        (POD, node("a", taints=["gpu:NoSchedule"]), "a has a taint"),
    ],
)
def test_what_a_workload_needs_of_a_node_follows_from_its_manifest(write, inspectors, content, worker, reason):
    with pytest.raises(NotRun, match=reason):
        Planner(run_on(api_server(worker)), needs_of_manifest(write(content))).place()


def test_the_manifests_own_toleration_is_enough(write, inspectors):
    needs = needs_of_manifest(write(POD + "  tolerations: [{key: gpu, operator: Exists}]\n"))
    assert len(Planner(run_on(api_server(node("a", taints=["gpu:NoSchedule"]))), needs).place().candidates) == 1


def test_no_kubelet_is_changed_to_suit_a_manifest(write, inspectors):
    whole_cores = STATIC_KUBELET | {"cpuManagerPolicyOptions": {"full-pcpus-only": "true"}}
    run = run_on(api_server(node("a", disposable=True), kubelet=whole_cores))
    (candidate,) = Planner(run, needs_of_manifest(write(POD.replace("cpu: 2", "cpu: 1")))).place().candidates
    assert candidate.changes is None


def test_a_kubelet_that_an_earlier_scenario_changed_gets_its_own_settings_back(write, inspectors):
    run = run_on(api_server(node("a", disposable=True, capacity=PAGES)))
    run.targets[0].claim()
    run.targets[0].kubelet.changes = {"topologyManagerPolicy": "single-numa-node"}
    (candidate,) = Planner(run, needs_of_manifest(write(DU))).place().candidates
    assert candidate.changes == {}


def test_a_namespace_in_which_the_workload_already_runs_is_not_used(write, inspectors):
    server = api_server(node("a", capacity=PAGES), pod("du-1", "b", labels={"app": "du", "hash": "1"}))
    with pytest.raises(NotRun, match="namespace default has the pod du-1 with the labels of Deployment du"):
        Planner(run_on(server, namespace="default"), needs_of_manifest(write(DU))).place()
    assert server.writes == []
