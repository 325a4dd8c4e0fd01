"""`nodespec run --in-cluster` and the Sonobuoy plugin, with the lab's image."""

import base64
import gzip
import json
import os
import re
import signal

import pytest
import yaml

from tests.deploy.nights import RUN_SECONDS
from tests.deploy.release import MANIFEST, WORKLOAD
from tests.onlab.runs import Command, only
from tests.onlab.snapshot import unchanged
from tests.onlab.tools import kubectl, objects, on_node, until

AUDIT = ("run", "--in-cluster", "--each-node", "--shards=2", "--tags=@AUDIT-01", "-Dnodes=all")
INDEX = "batch.kubernetes.io/job-completion-index"


@pytest.fixture(autouse=True)
def nothing_is_left(pinned):
    with unchanged():
        yield


def shard(index):
    (pod,) = objects("pods", "-A", f"--selector={INDEX}={index}")
    return pod


def has_ended(index):
    return shard(index)["status"]["phase"] in ("Succeeded", "Failed")


def kill_shard(index):
    pod = shard(index)
    container = pod["status"]["containerStatuses"][0]["containerID"].rpartition("/")[2]
    on_node(pod["spec"]["nodeName"], 'echo 1 > "$(find /sys/fs/cgroup -type d -name "*$1*")/cgroup.kill"', container)


def test_the_run_outlives_its_caller_and_a_killed_shard_costs_only_its_node(tmp_path):
    caller = Command(tmp_path / "caller", "nodespec", *AUDIT)
    caller.await_output("Shard .: running")
    caller.process.send_signal(signal.SIGINT)
    assert caller.finish().code == 130
    run_id = re.search(r"nodespec collect (\w+)", caller.output)[1]

    on_second = "--selector=nodespec.test/role=inspector", "--field-selector=spec.nodeName=worker-2"
    until(lambda: objects("pods", "-A", *on_second) or has_ended(1), "the second shard's inspector", RUN_SECONDS)
    assert not has_ended(1), kubectl("logs", f"--namespace=nodespec-job-{run_id}", f"--selector={INDEX}=1")
    kill_shard(1)

    assert run_id in Command(tmp_path / "list", "nodespec", "collect").finish().output
    run = Command(tmp_path / "collect", "nodespec", "collect", run_id).finish()
    assert run.code == 1, run.output
    assert [(each["node"], each["outcome"]) for each in run.report["scenarios"]] == [
        ("worker-1", "passed"),
        ("worker-2", "error"),
    ]
    (problem,) = run.report["problems"]
    assert re.fullmatch(r"shard 1 has no report: .* exit code 137 .* not judged: worker-2", problem)


def test_a_run_with_a_secret_that_nobody_collects_loses_its_account(tmp_path):
    (tmp_path / "app.yaml").write_text(MANIFEST)
    (tmp_path / "own.feature").write_text(WORKLOAD)
    words = str(tmp_path / "own.feature"), only("worker-1"), "-Drunner_node_selector=kubernetes.io/hostname=worker-2"
    caller = Command(tmp_path / "caller", "nodespec", "run", "--in-cluster", *words, "-Ddisposable=none")
    caller.await_output("Shard 0: running")
    caller.process.kill()
    run_id = re.search(r"nodespec collect (\w+)", caller.finish().output)[1]
    name = f"nodespec-job-{run_id}"
    assert {pod["spec"]["nodeName"] for pod in objects("pods", f"--namespace={name}")} == {"worker-2"}

    def account():
        return objects("serviceaccounts,clusterrolebindings", "-A", f"--field-selector=metadata.name={name}")

    assert len(account()) == 2
    until(lambda: not account(), "the account to go", RUN_SECONDS)
    assert has_ended(0)
    maps = objects("configmaps", f"--namespace={name}")
    packed = [value for each in maps for value in each.get("binaryData", {}).values()]
    text = "".join(gzip.decompress(base64.b64decode(each)).decode() for each in packed) + json.dumps(maps)
    assert len(packed) == 2 and "planted-word" not in text and base64.b64encode(MANIFEST.encode()).decode() not in text
    run = Command(tmp_path / "collect", "nodespec", "collect", run_id).finish()
    assert (run.code, run.report["verdict"]) == (0, "pass"), run.output


def test_a_missing_image_gets_one_message(tmp_path):
    options = "-Drunner_image=localhost/absent:1", "-Dtimeout_scale=0.3"
    run = Command(tmp_path, "nodespec", *AUDIT, *options).finish()
    assert run.code == 2, run.output
    (message,) = re.findall("^nodespec: .*", run.output, re.MULTILINE)
    assert "localhost/absent:1" in message and "runner_image" in message


def test_a_missing_permission_gets_one_message(tmp_path):
    config = yaml.safe_load(kubectl("config", "view", "--flatten"))
    config["users"][0]["user"]["as"] = "system:kube-scheduler"  # It may list nodes, and make no Job.
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    run = Command(tmp_path, "nodespec", *AUDIT, env=os.environ | {"KUBECONFIG": str(tmp_path / "kubeconfig")}).finish()
    assert run.code == 2, run.output
    (message,) = re.findall("^nodespec: .*", run.output, re.MULTILINE)
    assert "jobs.batch" in message
