"""The tuning through `profile` and `run --from`, on constructed captures and on public ones."""

import json
import zipfile
from hashlib import sha256

import pytest

from support.bundles.bundle import open_bundle
from support.node import tuning
from tests.audit.nodes import Node
from tests.bundles.archives import write
from tests.bundles.conftest import command, environment, judge, nodespec  # noqa: F401
from tests.bundles.public import capture
from tests.bundles.sources import captured, machine_files
from tests.onlab.runs import ROOT
from tests.tuning.machines import CPU, probed

OWN = """\
Feature: Running pods
  @OWN-01
  Scenario: Its own CPUs
    Given the pods that already run with "app=du" in "default"
    Then the CPUs of each pinned container have these settings:
      | setting  | value       |
      | governor | performance |
    And its CPUs have no idle state slower than 2 microseconds
  @OWN-02
  Scenario: The others
    Then every given node has no idle state slower than 2 microseconds on its reserved CPUs
  @OWN-03
  Scenario: Too slow
    Given the pods that already run with "app=du" in "default"
    Then its CPUs have no idle state slower than 1 microseconds
"""


def test_a_containers_own_cpus_are_judged_in_a_capture(tmp_path, judge):  # noqa: F811
    node, files = Node(), {}
    node.du["metadata"].update(labels={"app": "du"}, namespace="default")
    own = node.reading().pinned
    for cpu in node.topology.online:
        files[f"{CPU}/cpu{cpu}/cpufreq/scaling_governor"] = "performance" if cpu in own else "powersave"
        files[f"{CPU}/cpu{cpu}/cpuidle/state0/latency"] = 2 if cpu in own else 90
    with zipfile.ZipFile(captured(tmp_path / "c.zip", node), "a") as archive:
        answer = tuning.Tuning(probed(write(tmp_path / "root", files), *tuning.CAPTURED))
        archive.writestr("nodes/worker-1/tuning.txt", answer.dump)
    (tmp_path / "own.feature").write_text(OWN)
    _, results = judge(tmp_path / "c.zip", "own.feature")
    assert [each["outcome"] for each in results.values()] == ["passed", "failed", "failed"], results
    assert "idle latency 90 on CPU" in results["OWN-02/1"]["reason"]
    observed = {each["name"]: each["value"] for each in results["OWN-01/1"]["observed"]}
    assert observed['cpuset of the container "app"'] == "CPUs 2-3 of NUMA node 0, memory of NUMA node 0"
    assert observed["idle latency of the container's CPUs"] == "2 µs"
    asked = json.loads((tmp_path / "reports/report.json").read_text())["provenance"]
    assert (asked["bundle"], asked["operator"]["user"]) == (sha256((tmp_path / "c.zip").read_bytes()).hexdigest(), "")


def test_an_earlier_capture_has_no_tuning(tmp_path):
    (source,) = open_bundle(captured(tmp_path / "c.zip", Node())).nodes.values()
    assert not source.tuning().is_whole("/proc/sys/vm/stat_interval")


def test_a_profile_of_several_nodes_says_where_they_differ(tmp_path, command):  # noqa: F811
    for name, interval in {"a": 10, "b": 1, "c": 10, "d": 1, "e": None}.items():
        own = {"proc/sys/kernel/hostname": name} | ({"proc/sys/vm/stat_interval": interval} if interval else {})
        write(tmp_path / "pool" / name, machine_files(Node()) | own)
    code, said = command("profile", "--from=pool", "c", "a", "b", "d", "e")
    assert code == 0 and "Feature: Nodes like c" in said and "| vm.stat_interval | 10    |" in said
    assert "# b, d: has the sysctl vm.stat_interval at '1', not 10" in said
    assert "# e: not compared in full, since the bundle lacks /proc/sys/vm/stat_interval" in said


@pytest.mark.parametrize(
    ("machine", "step", "good", "bad"),
    [
        ("32em64t-2n8c+dax+nvme+mic+dimms", "no idle state slower than {} microseconds", "93", "20"),
        ("40intel64-2g2n4c+pcilocality", "these network interfaces:\n|interface|receive queues|\n|eth0|{}|", "8", "4"),
        ("nvidia-dgx-gb10", "these CPU settings:\n|setting|value|\n|governor|{}|", "performance", "powersave"),
        ("32intel64-2p8co2t+8ve", "these host settings:\n|setting|value|\n|real-time kernel|{}|", "no", "yes"),
        ("32em64t-2n8c+dax+nvme+mic+dimms", "these network interfaces:\n|interface|driver|\n|eth?|{}|", "igb", "ice"),
        ("32intel64-2p8co2t+8ve", "these PCI devices:\n|device|link width|\n|1bcf:*|{}|", "16", "8"),
        ("32intel64-2p8co2t+8ve", "these PCI devices:\n|device|link|\n|{}|full|", "15b3:1013", "8086:37d2"),
        ("32intel64-2p8co2t+8ve", 'each device "1bcf:*" under a PCIe switch with a device "{}"', "15b3:*", "8086:37d2"),
    ],
)
def test_a_then_passes_and_fails_on_a_real_machine(tmp_path, judge, machine, step, good, bad):  # noqa: F811
    scenarios = (f"Scenario: {value}\nThen every given node has {step.format(value)}\n" for value in (good, bad))
    (tmp_path / "own.feature").write_text("Feature: F\n" + "".join(scenarios))
    _, results = judge(capture(f"hwloc/{machine}.tar.bz2"), "own.feature")
    assert [each["outcome"] for each in results.values()] == ["passed", "failed"], results


@pytest.mark.parametrize(
    ("machine", "criterion", "outcome", "reason"),
    [
        ("32em64t-2n8c+dax+nvme+mic+dimms", "TELCO-11", "passed", ""),
        ("2arm-2c", "TELCO-11", "failed", "has governor ondemand on CPU 0, not performance"),
        ("32em64t-2n8c+dax+nvme+mic+dimms", "TELCO-18", "failed", "has idle latency 93 on CPUs 0-15, not at most 2"),
    ],
)
def test_the_telco_examples_power_settings_on_a_real_machine(judge, machine, criterion, outcome, reason):  # noqa: F811
    _, results = judge(capture(f"hwloc/{machine}.tar.bz2"), ROOT / "examples/telco", f"--tags=@{criterion}")
    assert results[f"{criterion}/1"]["outcome"] == outcome and reason in (results[f"{criterion}/1"]["reason"] or "")
