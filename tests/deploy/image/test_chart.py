"""A release of the chart, from its installation to its removal."""

import json

from tests.deploy.monitoring import monitoring, query
from tests.deploy.nights import RUN_SECONDS, install, night
from tests.deploy.programs import helm
from tests.deploy.release import HERE, namespace
from tests.faults.sabotage import written
from tests.onlab.runs import Command
from tests.onlab.snapshot import NODES, snapshot, unchanged
from tests.onlab.tools import kubectl, objects, until

FIRING = 'ALERTS{alertstate="firing"}'
OWN = """\
Feature: Ours
  @OWN-01
  Scenario: The nodes are not isolated
    Then every given node has the kernel argument "nohz_full"
"""
WAIVER = {"id": "OWN-01", "reason": "Not before the next reboot", "expires": "2099-12-31"}


def kept_reports():
    kubectl("create", "job", HERE, "--from=cronjob/audit-reports", "read")
    until(
        lambda: objects("pods", HERE, "--selector=job-name=read", "--field-selector=status.phase=Running"), "a reader"
    )
    paths = kubectl("exec", HERE, "job/read", "--", "find", "/reports/runs", "-name", "report.json").split()
    return [json.loads(kubectl("exec", HERE, "job/read", "--", "cat", path)) for path in sorted(paths)]


def outcomes(report, behaviour):
    return {each["node"]: each["outcome"] for each in report["scenarios"] if each["id"] == behaviour}


def left(before):
    return sorted(key.split()[0] for key in snapshot().keys() ^ before)


def test_a_release_audits_alerts_and_leaves_only_its_reports(pinned, tmp_path):
    with unchanged(), monitoring(tmp_path), namespace():
        before = snapshot().keys()
        install(tmp_path)
        code, output = night("healthy")
        assert code == 0, output
        until(lambda: len(query("nodespec_node_judged > 0")) == len(NODES), "the metrics of both nodes")
        assert query("nodespec_node_failures") == query(FIRING) == []

        install(tmp_path, shards=2, tags="@AUDIT-01 or @OWN-01", features={"own.feature": OWN}, waivers=[WAIVER])
        with written("worker-2", f"{pinned['worker-2'].cgroup}/cpuset.cpus", "0-3"):
            code, output = night("damaged")
        assert code == 1, output
        (alert,) = until(lambda: query(FIRING), "an alert")
        assert (alert["alertname"], alert["node"], alert["id"]) == ("NodespecScenarioFailed", "worker-2", "AUDIT-01")
        assert [(each["node"], each["id"]) for each in query("nodespec_node_failures")] == [("worker-2", "AUDIT-01")]

        healthy, damaged = kept_reports()
        assert outcomes(healthy, "AUDIT-01") == dict.fromkeys(NODES, "passed")
        assert outcomes(damaged, "AUDIT-01") == {"worker-1": "passed", "worker-2": "failed"}
        assert [len(each["waivers"]) for each in damaged["scenarios"] if each["id"] == "OWN-01"] == [1, 1]
        assert healthy["problems"] == damaged["problems"] == damaged["idle_waivers"] == []

        kubectl("create", "job", HERE, "--from=cronjob/audit", "cut-short")
        until(lambda: objects("pods", HERE, "--selector=nodespec.test/role=inspector"), "an inspector", RUN_SECONDS)
        helm("uninstall", "audit", HERE)
        until(lambda: left(before) == ["PersistentVolume", "PersistentVolumeClaim"], "the rest to go", RUN_SECONDS)
        kubectl("delete", "pvc/audit", HERE)
        until(lambda: not left(before), "the volume to go")


def test_the_shards_of_a_night_set_the_gate_of_nodes_that_are_all_held_back(pinned, tmp_path):
    gate, taint = "example.com/Accepted", "readiness.k8s.io/nodespec:NoSchedule"
    values = {"paths": [], "features": {"own.feature": OWN}, "metrics": {}, "reports": {"persist": False}}
    waiver = WAIVER | {"nodes": "kubernetes.io/hostname=worker-1"}
    kubectl("taint", "nodes", "--all", taint)
    try:
        with namespace():
            try:
                install(tmp_path, gate=gate, shards=2, waivers=[waiver], **values)
                code, output = night("gated")
            finally:
                helm("uninstall", "audit", HERE, "--ignore-not-found")
        nodes = objects("nodes", *NODES)
        found = [each["status"] for node in nodes for each in node["status"]["conditions"] if each["type"] == gate]
        assert (code, found) == (1, ["True", "False"]), output
    finally:
        kubectl("taint", "nodes", "--all", f"{taint}-")
        Command(tmp_path, "nodespec", "clean", f"-Dremove_gate={gate}", "-Dnodes=all").finish()
