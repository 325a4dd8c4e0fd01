"""A lab that carries somebody's work: an installed NFD, and worker-2 set up like a telco node."""

from pathlib import Path

import pytest
import yaml

from support.cluster.definitions import definition
from support.subjects.nfd.kinds import FEATURE_GROUP, FEATURE_RULE, NODE_FEATURE, RESOURCE_TOPOLOGY
from tests.chaos.aftermath import expire_leases
from tests.onlab.fixtures import lab, nothing_changes  # noqa: F401
from tests.onlab.runs import Command
from tests.onlab.tools import KUBELET_CONFIG, RUN_LABEL, give_kubelet, kubectl, lab_settings, objects, on_node, until

TELCO = {
    "cpuManagerPolicyOptions": {"full-pcpus-only": "true"},
    "cpuManagerReconcilePeriod": "10s",
    "reservedSystemCPUs": "0-1,6-7",
    "topologyManagerPolicy": "single-numa-node",
    "memoryManagerPolicy": "Static",
    "evictionHard": {"memory.available": "100Mi"},
    "reservedMemory": [{"numaNode": 0, "limits": {"memory": "100Mi"}}],
}
DEFINED = (NODE_FEATURE, FEATURE_RULE, FEATURE_GROUP, RESOURCE_TOPOLOGY)
TAINTS = "nfd.node.kubernetes.io/taints"


def annotated(key):
    return [node for node in objects("nodes") if key in node["metadata"]["annotations"]]


@pytest.fixture(scope="session", autouse=True)
def bystander(lab):  # noqa: F811
    settings = lab_settings()
    manifest = Path(__file__).with_name("bystander.yaml").read_text()
    manifest = manifest.replace("NFD_IMAGE", settings["nfd_image"]).replace("IMAGE", settings["image"])
    definitions = yaml.safe_dump_all(definition(kind) for kind in DEFINED)
    original = on_node("worker-2", 'cat "$1"', KUBELET_CONFIG)
    give_kubelet("worker-2", yaml.safe_dump(yaml.safe_load(original) | TELCO))
    try:
        kubectl("apply", "-f-", stdin=definitions)
        kubectl("wait", "--for=condition=Established", "-f-", stdin=definitions)
        kubectl("apply", "-f-", stdin=manifest)
        until(lambda: len(annotated(TAINTS)) == 2, "the bystander's taints")
        until(lambda: objects("noderesourcetopologies"), "the bystander's zones")
        kubectl("wait", "-n", "bystander", "--for=condition=Ready", "pods", "--all", "--timeout=180s")
        yield
    finally:
        kubectl("delete", "--ignore-not-found", "nodefeaturerule/bystander")
        kubectl("delete", "--ignore-not-found", "-n", "bystander", "daemonset/worker", "deployment/updater")
        until(lambda: not annotated("nfd.node.kubernetes.io/feature-labels"), "the bystander's labels to go")
        kubectl("delete", "--ignore-not-found", "-f-", stdin=manifest)
        kubectl("delete", "--ignore-not-found", "-f-", stdin=definitions)
        give_kubelet("worker-2", original)


@pytest.fixture(autouse=True)
def no_run_outlasts_its_test(bystander, tmp_path):
    """What a failed test has left would fail each later one too. `nothing_changes` has had its look by then."""
    yield
    Command.kill_all()
    if objects("priorityclasses,nodes", "-l", RUN_LABEL):
        expire_leases()
        clean = Command(tmp_path / "leftovers", "nodespec", "clean").finish()
        pytest.fail(f"a run has outlasted the test:\n{clean.output}")
