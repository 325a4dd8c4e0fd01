"""Somebody's pods that are made while a node has the run's kubelet settings."""

import json
import signal

import pytest

from tests.onlab.runs import Command, only
from tests.onlab.strangers import guaranteed, manifest, stranger
from tests.onlab.tools import kubectl, objects, until, workloads

pytestmark = pytest.mark.usefixtures("nothing_changes")
NODE = "worker-1"
FEATURE = """\
Feature: Other settings
  Scenario: A pod is scheduled
    Given the kubelet setting "cpuCFSQuota" is "false"
    And the static memory manager
    When a burstable pod is left to the scheduler with these containers:
      | cpu                 |
      | 100m to 200m of CPU |
    Then that pod runs
"""


def test_a_scheduled_pod_waits_and_a_bound_one_is_named_until_it_is_gone(tmp_path):
    (tmp_path / "other.feature").write_text(FEATURE)
    scheduled = json.loads(manifest("scheduled", None, {"limits": {"cpu": "500m"}}))
    scheduled["spec"]["nodeSelector"] = {"kubernetes.io/hostname": NODE}
    run = Command(tmp_path / "run", "nodespec", "run", only(NODE), str(tmp_path / "other.feature"))
    run.await_moment(workloads, "a pod under the changed kubelet")
    run.process.send_signal(signal.SIGSTOP)
    try:
        kubectl("create", "-f-", stdin=json.dumps(scheduled))
        with stranger("bound", NODE, guaranteed("500m")):
            (waiting,) = objects("pod/scheduled")
            run.process.send_signal(signal.SIGCONT)
            assert "untolerated taint" in waiting["status"]["conditions"][0]["message"]
            assert (run.finish().code, set(run.outcomes.values())) == (1, {"passed"}), run.output
            (problem,) = run.report["problems"]
            assert "pod default/bound has no CPU quota and only the memory of NUMA node 0." in problem
            until(lambda: objects("pod/scheduled")[0]["status"]["phase"] == "Running", "the scheduled pod")
            clean = Command(tmp_path / "early", "nodespec", "clean").finish()
            assert (clean.code, "pod default/bound has" in clean.output) == (1, True), clean.output
        clean = Command(tmp_path / "clean", "nodespec", "clean").finish()
        assert clean.code == 0, clean.output
    finally:
        run.process.kill()
        kubectl("delete", "--ignore-not-found", "pod/scheduled")
