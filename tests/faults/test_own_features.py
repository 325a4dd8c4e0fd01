"""A user's own features, steps and waivers, on a pool of two nodes."""

import re
import shutil
from pathlib import Path

import pytest

from tests.onlab import tools
from tests.onlab.runs import ROOT, Command
from tests.onlab.tools import kubectl, objects, on_node

NODES = ("worker-1", "worker-2")
CHART = """\
Feature: Our cache
  @OWN-01
  Scenario: The server is pinned and the agent is not
    When the workload in "chart.yaml" runs
    Then the container "server" has whole cores
    And no other container may run on its CPUs
    And the container "server" stays off CPU 0
    And every given node has "Debian" in "/etc/os-release"
    And the container "agent" has whole cores
"""
RACK = """\
Feature: Our racks
  @OWN-02
  Scenario: Each node is in the new rack
    Then every given node has the label "rack=new"

  @OWN-03
  Scenario: Each node is in a rack
    Then every given node has the label "rack"
"""
WAIVER = "- {{id: OWN-02, nodes: rack={rack}, reason: It moves in March, expires: {day}}}\n"


@pytest.fixture(scope="module", autouse=True)
def lab():
    with tools.lab("--without=nfd"):
        yield


def test_a_chart_runs_on_each_node_with_the_documented_steps_and_leaves_nothing(tmp_path):
    own = tmp_path / "own"
    (own / "steps").mkdir(parents=True)
    (own / "steps/own.py").write_text(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())[1])
    (own / "cache.feature").write_text(CHART)
    shutil.copy(Path(__file__).with_name("chart.yaml"), own)
    run = Command(tmp_path, "nodespec", "run", "-Das_is=yes", str(own)).finish()
    result = run.results["OWN-01/1"]
    assert [step["status"] for step in result["steps"]] == ["passed"] * 5 + ["failed"], run.output
    assert (run.code, result["failed_on"]) == (1, [*NODES])
    assert re.search("not created: PodDisruptionBudget cache.* the hook Pod cache-test", "".join(result["left_out"]))
    assert not [path for path in (tmp_path / "reports").rglob("*.*") if "c3dvcmRmaXNo" in path.read_text()]
    assert objects("pods,secrets,services,roles,rolebindings", "-A", "-l", tools.RUN_LABEL) == []
    assert objects("persistentvolumeclaims", "-A") == []


@pytest.mark.parametrize(
    ("rack", "day", "options", "code"),
    [
        ("old", "2999-01-01", [], 0),
        ("old", "2999-01-01", ["--each-node"], 0),
        ("old", "2020-01-01", [], 1),
        ("new", "2999-01-01", ["--each-node"], 1),
    ],
)
def test_only_a_waiver_that_is_in_date_and_for_the_failing_node_counts(tmp_path, rack, day, options, code):
    kubectl("label", "--overwrite", "node", "worker-1", "rack=new")
    kubectl("label", "--overwrite", "node", "worker-2", "rack=old")
    (tmp_path / "rack.feature").write_text(RACK)
    (tmp_path / "waivers.yaml").write_text(WAIVER.format(rack=rack, day=day))
    arguments = (f"-Dwaivers={tmp_path}/waivers.yaml", "-Dstrict=yes", *options, str(tmp_path / "rack.feature"))
    run = Command(tmp_path, "nodespec", "run", *arguments).finish()
    (failure,) = (each for each in run.report["scenarios"] if each["outcome"] == "failed")
    assert (run.code, failure["node"], bool(failure.get("waivers"))) == (code, "worker-2", not code), run.output


def test_as_they_are_the_nodes_pass_and_no_kubelet_is_restarted(tmp_path):
    def kubelets():
        return [on_node(node, "systemctl show kubelet --property=MainPID") for node in NODES]

    before = kubelets()
    arguments = ("nodespec", "run", "-Das_is=yes", "-Dstrict=yes", "--each-node")
    about_whole_cores = Command(tmp_path / "smt", *arguments, "--tags=@CPU-02 or @smt-alignment").finish()
    assert (about_whole_cores.code, about_whole_cores.report["verdict"]) == (1, "partial"), about_whole_cores.output
    run = Command(tmp_path, *arguments, "--name=CPU-02", "--name=CPU-08/1").finish()
    assert (run.code, run.report["verdict"]) == (0, "pass"), run.output
    assert {each["outcome"] for each in run.report["scenarios"]} == {"passed", "not-run"}
    assert kubelets() == before
