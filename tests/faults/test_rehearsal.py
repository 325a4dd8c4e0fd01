"""A node of the lab stands for a user's. It is rehearsed on a second lab, and then meets the change itself."""

import json
from contextlib import ExitStack

import pytest
import yaml

from lab import catalog
from tests.faults import exam_runs, restarts
from tests.faults.causes import NODE, container, running
from tests.faults.exam import ALONE
from tests.faults.exam_labs import ALIGNED_KUBELET
from tests.onlab import tools
from tests.onlab.runs import Command
from tests.onlab.strangers import guaranteed
from tests.onlab.tools import objects, on_node, until

# Three times the CPUs and the memory that its clone gets, and four times the huge pages.
SERVER = ("--cores=12", "--siblings=split", "--memory=12G", "--hugepages=2M=512", "--devices")
KERNEL = "--kernel-args=rcu_nocbs=2-23,26-47 irqaffinity=0-1,24-25"
KUBELET = {
    "reservedSystemCPUs": "0-1,24-25",
    "cpuManagerPolicyOptions": {"full-pcpus-only": "true"},
    "topologyManagerPolicy": "best-effort",
    "memoryManagerPolicy": "Static",
    "kubeReserved": {"memory": "1000Mi"},
    "reservedMemory": [{"numaNode": 0, "limits": {"memory": "700Mi"}}, {"numaNode": 1, "limits": {"memory": "400Mi"}}],
}


def limited(name, cpu, memory, command=("sleep", "36000"), **more):
    return container(name, {"limits": {"cpu": cpu, "memory": memory, **more}}, command)


def rehearse(folder, *arguments, **settings):
    if settings:
        (folder / "change.yaml").write_text(yaml.safe_dump(settings))
        arguments += (f"--kubelet-config={folder}/change.yaml",)
    run = Command(folder, "nodespec", "forecast", f"--rehearse={NODE}", *arguments, "-o", "json").finish()
    print(run.output)
    (node,) = json.loads(run.output[run.output.index("{\n") :])["nodes"]
    assert run.code == (node["verdict"] != "safe")
    return node


@pytest.fixture(scope="class")
def capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (kubelet := folder / "kubelet.yaml").write_text(yaml.safe_dump(KUBELET))
    release = ("--kubernetes=1.33.4", "--next-kubelet=1.34.3")
    with tools.lab(*ALONE, *SERVER, KERNEL, *release, f"--kubelet-config={kubelet}"), ExitStack() as pods:
        du = limited("phy", "12", "2Gi", **{"hugepages-2Mi": "512Mi", catalog.DEVICE_RESOURCE: "1"})
        for pod in (
            running("du", du, limited("log", "100m", "64Mi"), initContainers=[limited("i", "2", "1Gi", ["true"])]),
            running("cu", limited("a", "6", "1Gi"), limited("b", "6", "1Gi")),
            running("web", container(resources={"requests": {"cpu": "500m", "memory": "1Gi"}})),
            running("idle", container()),
        ):
            pods.enter_context(pod)
        assert Command(folder, "nodespec", "capture", NODE, "-o", f"{folder}/server.zip").finish().code == 0
        yield f"--from={folder}/server.zip"


class TestAServer:
    def test_an_upgrade_spares_the_stand_ins_and_then_the_pods(self, tmp_path, capture):
        before = restarts.containers(), on_node(NODE, "systemctl show -P MainPID kubelet")
        node = rehearse(tmp_path, "--kubernetes=1.34")
        assert (node["verdict"], node["rehearsal"]["kubelets"]) == ("safe", ["1.33.4", "1.34.3"])
        assert "8 cores of 2 threads" in node["rehearsal"]["clone"]
        assert (restarts.containers(), on_node(NODE, "systemctl show -P MainPID kubelet")) == before
        on_node(NODE, 'mv "$1" /usr/bin/kubelet', catalog.NEXT_KUBELET)
        assert restarts.restart(before[0]).verdict == "safe"
        until(lambda: objects(f"node/{NODE}")[0]["status"]["nodeInfo"]["kubeletVersion"] == "v1.34.3", "the version")

    def test_a_gate_that_the_next_release_lacks_stops_the_clone(self, tmp_path, capture):
        node = rehearse(tmp_path, capture, "--kubernetes=1.34", featureGates={"DevicePluginCDIDevices": True})
        assert node["verdict"] == node["rehearsal"]["verdict"] == "will-not-start"
        assert "DevicePluginCDIDevices" in node["rehearsal"]["reasons"][0]

    def test_a_stricter_policy_rejects_the_stand_in_and_then_the_pod(self, tmp_path, capture):
        change = {"topologyManagerPolicy": "single-numa-node", "topologyManagerScope": "pod"}
        rehearsal = rehearse(tmp_path, capture, **change)["rehearsal"]
        restarts.write_config(restarts.config() | change)
        rejected = restarts.restart().rejected
        assert rehearsal["verdict"] == "drain" and rejected["cu"] == "TopologyAffinityError"
        due = [f"default/{name} has ended with {reason}" for name, reason in rejected.items()]
        assert sorted(each.partition(":")[0] for each in rehearsal["reasons"]) == sorted(due)


def test_the_step_to_1_31_restarts_the_containers_of_the_clone_and_of_the_scenario(tmp_path):
    with tools.lab(*ALONE, "--kubernetes=1.30.3", "--next-kubelet=1.31.4", f"--kubelet-config={ALIGNED_KUBELET}"):
        with running("du", container(resources=guaranteed("2"))):
            rehearsal = rehearse(tmp_path, "--kubernetes=1.31.4")["rehearsal"]
        assert (rehearsal["verdict"], rehearsal["reasons"]) == ("drain", ["default/du/app was restarted"])
        result = exam_runs.result(tmp_path / "scenario", "HOST-06/1")
        assert result["outcome"] == "failed" and "same containers" in result["reason"], result
        left = on_node(NODE, "kubelet --version; cat /proc/mounts; ls /var/lib").split()
        assert "v1.30.3" in left and not {"/usr/bin/kubelet", "nodespec"} & set(left)
