"""The Sonobuoy plugin's pod, among the objects that Sonobuoy v0.57 makes for it. Sonobuoy itself does not run."""

import json

import pytest
import yaml

from nodespec import ROOT
from tests.deploy.nights import RUN_SECONDS
from tests.onlab.runs import only
from tests.onlab.snapshot import unchanged
from tests.onlab.tools import RUN_LABEL, kubectl, lab_settings, objects, until

NAMESPACE, RESULTS = "sonobuoy", "/tmp/sonobuoy/results"
HERE, ROLE = f"--namespace={NAMESPACE}", f"sonobuoy-serviceaccount-{NAMESPACE}"


def plugin_pod(tags, image):
    """The second container stands where Sonobuoy's worker would, and only holds the folder."""
    plugin, busybox = yaml.safe_load((ROOT / "deploy/sonobuoy.yaml").read_text())["spec"], lab_settings()["image"]
    values = {"NODES": only("worker-1").partition("=")[2], "TAGS": tags, "BUSYBOX": busybox}
    assert {each["name"] for each in plugin["env"] if "value" in each} == values.keys()
    env = [each for each in plugin["env"] if "value" not in each]
    env += ({"name": name, "value": value} for name, value in (values | {"SONOBUOY_RESULTS_DIR": RESULTS}).items())
    mounts = {"volumeMounts": [{"name": "results", "mountPath": RESULTS}]}
    containers = [
        plugin | mounts | {"image": image, "env": env},
        {"name": "holder", "image": busybox, "command": ["sleep", "3600"], **mounts},
    ]
    spec = {"containers": containers, "restartPolicy": "Never", "terminationGracePeriodSeconds": 1}
    spec["volumes"] = [{"name": "results", "emptyDir": {}}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "plugin"}, "spec": spec}


def delete_as_sonobuoy_does():
    kubectl("delete", "--ignore-not-found", f"clusterrolebinding/{ROLE}", f"clusterrole/{ROLE}", f"ns/{NAMESPACE}")


def of_runs():
    return objects("pods,namespaces,priorityclasses,leases", "-A", f"--selector={RUN_LABEL}")


@pytest.fixture
def start(pinned):
    def start(tags):
        kubectl("create", HERE, "-f-", stdin=json.dumps(plugin_pod(tags, lab_settings()["runner_image"])))

    with unchanged():
        try:
            kubectl("create", "namespace", NAMESPACE)
            kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=privileged")
            kubectl("create", "clusterrole", ROLE, "--verb=*", "--resource=*.*")
            kubectl(
                "create", "clusterrolebinding", ROLE, f"--clusterrole={ROLE}", f"--serviceaccount={NAMESPACE}:default"
            )
            until(lambda: objects("serviceaccounts", HERE), "the namespace's account")
            yield start
        finally:
            delete_as_sonobuoy_does()


def test_it_leaves_its_results_and_the_done_file(start):
    start("@AUDIT-01")
    until(lambda: "terminated" in json.dumps(objects("pod/plugin", HERE)[0]["status"]), "the plugin's end", RUN_SECONDS)
    print(kubectl("logs", HERE, "plugin", "--container=plugin"))
    script = f'tar -xzOf "$(cat {RESULTS}/done)" junit.xml'
    junit = kubectl("exec", HERE, "plugin", "--container=holder", "--", "sh", "-c", script)
    assert 'tests="1" failures="0" errors="0" skipped="0"' in junit and "AUDIT-01" in junit
    assert of_runs() == []


def test_a_delete_in_the_middle_of_a_run_leaves_no_privileged_pod(start):
    start("@audit")
    until(lambda: objects("pods", "-A", "--selector=nodespec.test/role=inspector"), "an inspector", RUN_SECONDS)
    assert {"Pod", "PriorityClass", "Lease"} <= {each["kind"] for each in of_runs()}
    delete_as_sonobuoy_does()
    until(lambda: not of_runs(), "the run's objects to go")
