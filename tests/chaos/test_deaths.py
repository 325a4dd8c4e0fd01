"""Whenever a run dies, the cluster and the nodes' files come back as they were."""

import os
import random
import signal
import time

import pytest

from lab.session import restart_api_server
from lab.state import State
from tests.chaos.aftermath import await_recovery
from tests.faults import sabotage
from tests.onlab.runs import SEED, Command, only
from tests.onlab.tools import objects, on_node, workloads

pytestmark = pytest.mark.usefixtures("nothing_changes")

REFUSED = """Feature: Settings that no kubelet accepts
  Scenario: A gate that the planner has not checked
    Given a kubelet with a gate that does not exist
    When a best-effort pod runs
"""
UNCHECKED = """
from support.engine.needs import KubeletWith
from support.kubelet.requirement import KubeletRequirement
from support.vocabulary import precondition

precondition("a kubelet with a gate that does not exist", [KubeletWith(KubeletRequirement(gates={"NoSuchGate": True}))])
"""


def is_changing_the_kubelet():
    return on_node("worker-1", "ls /var/lib/nodespec/pending 2>/dev/null || true")


def has_evicting_taint():
    return any(taint["effect"] == "NoExecute" for taint in objects("node/worker-1")[0]["spec"].get("taints", []))


@pytest.mark.parametrize(
    ("tags", "moment", "spread"),
    [
        ("@CPU-09", is_changing_the_kubelet, 3),
        ("@CPU-09", workloads, 10),
        ("@NFD-06 or @NFD-07", has_evicting_taint, 0),
    ],
    ids=["during a kubelet change", "under a pinned pod", "with a taint set"],
)
def test_clean_undoes_a_killed_run(tmp_path, tags, moment, spread):
    run = Command(tmp_path / "run", "behave", f"--tags={tags}", only("worker-1"))
    run.await_moment(moment, moment.__name__)
    time.sleep(random.Random(f"{SEED} {moment.__name__}").uniform(0, spread))
    run.process.kill()
    assert run.finish().code == -9

    clean = Command(tmp_path / "clean", "nodespec", "clean").finish()
    assert clean.code == 0, clean.output
    assert "Cleaning up after run" in clean.output


def test_sigterm_reaches_a_worker_that_waits_for_the_other_nodes(tmp_path):
    run = Command(tmp_path, "nodespec", "run", "--jobs=2", "--tags=@NFD-01 or @NFD-02 or @CPU-26")
    run.await_output("passed +NFD-01")
    run.process.send_signal(signal.SIGTERM)
    assert run.finish().code == 1
    assert (run.outcomes["NFD-01/1"], run.outcomes["NFD-02/1"]) == ("passed", "not-run")
    assert run.output.count("Cleaning up after run") == 2
    assert run.report["problems"] == ["the run was interrupted"]


def test_a_kubelet_that_refuses_its_settings_is_rolled_back_by_the_node(tmp_path):
    (tmp_path / "features/steps").mkdir(parents=True)
    (tmp_path / "features/steps/unchecked.py").write_text(UNCHECKED)
    (tmp_path / "features/refused.feature").write_text(REFUSED)
    run = Command(tmp_path, "nodespec", "run", str(tmp_path / "features"), only("worker-1")).finish()
    (result,) = run.results.values()
    assert result["outcome"] == "error"
    assert "the node has put the original settings back" in result["reason"]
    assert "unrecognized feature gate: NoSuchGate" in result["reason"]
    assert run.report["problems"] == []


def test_a_restart_of_the_api_server_is_ridden_out(tmp_path):
    run = Command(tmp_path, "behave", "--tags=@CPU-05", only("worker-1"))
    run.await_moment(workloads, "its first pod")
    with sabotage.frozen("nfd-topology-updater")(None):  # The bystander's would exit if a scan fell into the gap.
        restart_api_server()
        run.finish()
    assert run.outcomes == {"CPU-05/1": "passed"}, run.output
    assert run.code == 0


def test_two_runs_at_once_share_no_node_and_clean_spares_them(tmp_path):
    runs = [Command(tmp_path / name, "behave", "--tags=@CPU-02") for name in ("first", "second")]
    runs[0].await_moment(workloads, "a pod")
    clean = Command(tmp_path / "clean", "nodespec", "clean").finish()
    assert clean.output.count("alone: it is alive") == 2, clean.output
    results = [run.finish().results["CPU-02/1"] for run in runs]
    assert [result["outcome"] for result in results] == ["passed", "passed"]
    assert {result["node"] for result in results} == {"worker-1", "worker-2"}


def test_no_kubelet_is_restarted_under_a_bystanders_pinned_pod(tmp_path):
    run = Command(tmp_path, "behave", "--tags=@CPU-07", only("worker-2")).finish()
    assert "under the pinned pod bystander/router" in run.results["CPU-07/1"]["reason"]


def test_a_node_that_dies_costs_only_its_own_results(tmp_path):
    run = Command(tmp_path, "nodespec", "run", "--each-node", "--tags=@CPU-26", "-Dtimeout_scale=0.2")
    run.await_moment(lambda: any(pod["spec"]["nodeName"] == "worker-1" for pod in workloads()), "a pod on worker-1")
    machine = State().processes()["worker-1"]["pid"]
    os.kill(machine, signal.SIGSTOP)
    try:
        run.finish()
    finally:
        os.kill(machine, signal.SIGCONT)
    dead, alive = ([each for each in run.report["scenarios"] if each["node"] == f"worker-{n}"] for n in (1, 2))
    assert [each["outcome"] for each in alive[:2]] == ["passed", "passed"], run.output
    assert sorted(each["outcome"] for each in dead) == ["error", "not-run", "not-run"], run.output
    assert all("has a kubelet that does not answer" in each["reason"] for each in dead)
    assert "stays until that node is back or removed" in run.report["problems"][0]
    await_recovery("worker-1")
    assert Command(tmp_path / "clean", "nodespec", "clean").finish().code == 0
