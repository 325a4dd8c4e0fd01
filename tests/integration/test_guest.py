"""What a run does, and does not do, to a cluster."""

import signal

import pytest

from tests.onlab.runs import Command, only
from tests.onlab.tools import workloads

pytestmark = pytest.mark.usefixtures("nothing_changes")
NOT_DISPOSABLE = ("-Dnodes=all", "-Ddisposable=spare=true")


def test_sigterm_restores_the_kubelet_and_still_writes_the_report(tmp_path):
    run = Command(tmp_path, "behave", "--tags=@CPU-09", only("worker-1"))
    run.await_moment(workloads, "its first pod")
    assert "Restarting the kubelet of worker-1" in run.output
    run.process.send_signal(signal.SIGTERM)
    assert run.finish().code == 1
    assert run.outcomes == {"CPU-09/1": "error", "CPU-09/2": "not-run"}


def test_a_node_that_is_not_disposable_is_not_reconfigured_or_tainted(tmp_path):
    run = Command(tmp_path, "behave", "--tags=@CPU-08 or @NFD-06", *NOT_DISPOSABLE).finish()
    assert run.code == 1, "a run in which nothing ran is no pass"
    assert set(run.outcomes.values()) == {"not-run"}
    assert "is not disposable, and the scenario needs" in run.results["CPU-08/1"]["reason"]
    assert "is not disposable, and the scenario taints it" in run.results["NFD-06/1"]["reason"]


def test_doctor_changes_nothing(tmp_path):
    run = Command(tmp_path, "nodespec", "doctor", *NOT_DISPOSABLE).finish()
    assert "is not disposable" in run.output
    assert "CPU-03" in run.output
