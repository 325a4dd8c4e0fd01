"""On a node that is not disposable and carries real work, with no more than the shipped permissions."""

import os
from pathlib import Path

import pytest
import yaml

from support.cluster.permissions import MANIFEST
from tests.faults import sabotage
from tests.faults.cases import locations
from tests.onlab.runs import Command, only
from tests.onlab.tools import kubectl, objects

pytestmark = pytest.mark.usefixtures("least_privilege", "nothing_changes")
MANNERS = ("-Ddisposable=spare=true", "-Dnamespace=team")
GUEST = (only("worker-2"), *MANNERS)
FITTING = """
    AUDIT-01/1 AUDIT-02/1 AUDIT-02/2 AUDIT-03/1 AUDIT-03/2 AUDIT-03/3
    AUDIT-04/1 AUDIT-05/1 AUDIT-06/1 AUDIT-06/2 AUDIT-06/3 AUDIT-07/1
    CPU-01/2 CPU-02/1 CPU-03/2 CPU-08/1 CPU-09/1 CPU-10/1 CPU-12/4 CPU-12/5 CPU-12/6 CPU-20/1 CPU-23/1
    CPU-24/3 CPU-26/1 CPU-26/2 CPU-30/1 NUMA-01/1 NUMA-04/1
    MEM-01/1 MEM-02/1 POD-01/2 NRT-25/1
    NFD-01/1 NFD-02/1 NFD-04/1 NFD-05/1 NFD-23/1 NFD-25/1 NFD-27/1 NFD-28/1 NFD-29/2
    NRT-01/1 NRT-02/2 NRT-03/1 NRT-20/1 NRT-21/1 NRT-23/2 NRT-24/1
""" + " ".join(f"NFD-24/{case}" for case in range(1, 16))


@pytest.fixture(scope="module")
def least_privilege(bystander, tmp_path_factory):
    """The environment of a user who has the shipped role and nothing else."""
    kubectl("apply", "-f", str(MANIFEST))
    kubectl("create", "serviceaccount", "-n", "team", "tester")
    kubectl("create", "clusterrolebinding", "tester", "--clusterrole=nodespec", "--serviceaccount=team:tester")
    config = yaml.safe_load(kubectl("config", "view", "--flatten"))
    config["users"][0]["user"] = {"token": kubectl("create", "token", "-n", "team", "tester", "--duration=2h").strip()}
    path = Path(tmp_path_factory.mktemp("tester"), "kubeconfig")
    path.write_text(yaml.safe_dump(config))
    yield os.environ | {"KUBECONFIG": str(path)}
    kubectl("delete", "clusterrolebinding/tester", "clusterrole/nodespec")
    kubectl("delete", "serviceaccount", "-n", "team", "tester")


def test_every_harmless_scenario_that_fits_runs_without_a_false_alarm(tmp_path, least_privilege):
    """The installed NFD labels both nodes, so its scenarios go to the other one meanwhile."""
    runs = [
        Command(tmp_path / node, "nodespec", "run", f"--tags={tags}", only(node), *MANNERS, env=least_privilege)
        for node, tags in (("worker-2", "not @nfd"), ("worker-1", "@nfd"))
    ]
    results = {case: result for run in runs for case, result in run.finish().results.items()}
    for run in runs:
        assert run.code == 0, run.output
        assert "Restarting the kubelet" not in run.output
    assert {case: results[case]["outcome"] for case in FITTING.split()} == dict.fromkeys(FITTING.split(), "passed")
    assert results["NFD-26/1"]["outcome"] in ("passed", "known-fault")  # The lab's kubelet has a race there.
    assert all("a LimitRange or a webhook" in results[case]["reason"] for case in ("CPU-12/1", "POD-01/1"))
    assert "your credentials lack patch pods" in results["RSZ-01/1"]["reason"]
    assert "needs one of its own" in results["NFD-03/1"]["reason"]

    token = yaml.safe_load(Path(least_privilege["KUBECONFIG"]).read_text())["users"][0]["user"]["token"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and token in path.read_text()]


def test_the_audit_names_the_offender(tmp_path, least_privilege):
    router = sabotage.cgroup_of("worker-2", objects("-n", "bystander", "pod/router")[0], "router")
    with (
        sabotage.written("worker-2", f"{router}/cpuset.cpus", "1-3"),
        sabotage.written("worker-2", f"{router}/cpu.max", "200000 100000"),
    ):
        arguments = ("--tags=@AUDIT-01 or @AUDIT-02", "-Dtimeout_scale=0.5", *GUEST)
        run = Command(tmp_path, "behave", *arguments, env=least_privilege).finish()
    assert set(run.outcomes.values()) == {"failed"}
    for case, offence in {
        "AUDIT-01/1": "it has the reserved CPU 1",
        "AUDIT-02/1": "it has a quota of 200000 µs",
        "AUDIT-02/2": "it shares a core between its CPU 1 and CPU 0",
    }.items():
        assert f"bystander/router/router on worker-2 has CPUs 1-3, and {offence}" in run.results[case]["reason"]


def test_the_audit_finds_a_wrong_label_and_a_wrong_zone(tmp_path, least_privilege):
    with (
        sabotage.label("cpu-hardware_multithreading", "false")("worker-2"),
        sabotage.zone_figure("capacity", "7")("worker-2"),
    ):
        run = Command(
            tmp_path, "behave", "--tags=@AUDIT-03", "-Dtimeout_scale=0.25", *GUEST, env=least_privilege
        ).finish()
    assert run.outcomes == {"AUDIT-03/1": "failed", "AUDIT-03/2": "failed", "AUDIT-03/3": "passed"}, run.output
    assert "cpu-hardware_multithreading=false, which should be true" in run.results["AUDIT-03/1"]["reason"]
    assert "has capacity cpu 7, not 6" in run.results["AUDIT-03/2"]["reason"]


def test_the_audit_finds_a_stale_node_feature(tmp_path, least_privilege):
    with sabotage.stale_features("worker-2"):
        run = Command(tmp_path, "behave", "--tags=@AUDIT-03 and @case.3", *GUEST, env=least_privilege).finish()
    assert run.outcomes == {"AUDIT-03/3": "failed"}, run.output
    assert "default/stale (i386)" in run.results["AUDIT-03/3"]["reason"]


def test_taints_are_tested_beside_those_of_the_installed_nfd(tmp_path, least_privilege):
    places = locations(["NFD-06/1", "NFD-07/1", "NFD-20/1", "NFD-21/1", "NFD-22/1"])
    run = Command(tmp_path, "behave", only("worker-1"), *places, env=least_privilege).finish()
    assert list(run.outcomes.values()) == ["passed"] * len(places), run.output
