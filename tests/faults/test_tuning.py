"""A node passes its own profile, live and in a capture, and fails it once its tuning has changed."""

import re
from contextlib import ExitStack

from tests.faults.causes import NODE
from tests.faults.sabotage import written
from tests.onlab import tools
from tests.onlab.runs import Command

OWN = """
  @OWN-01
  Scenario: Files by a glob, and a sysctl of the host's IPC namespace
    Then every given node has these files:
      | path                            | value |
      | /sys/class/net/l?/tx_queue_len  | 1000  |
      | /proc/sys/kernel/msgmni         | 31000 |

  @OWN-02
  Scenario: The reserved CPUs
    Then every given node has these CPU settings:
      | setting     | value | CPUs     |
      | work queues | on    | reserved |

  @OWN-03
  Scenario: A service and its process
    Then every given node has these services:
      | service | state   |
      | kubelet | running |
      | stalld  | stopped |
    And every given node has these processes:
      | process | policy |
      | kubelet | other  |
"""
CHANGES = {
    "/proc/sys/vm/stat_interval": "7",
    "/sys/kernel/mm/ksm/run": "1",
    "/sys/class/net/lo/queues/rx-0/rps_cpus": "4",
    "/sys/class/net/lo/tx_queue_len": "999",
    "/sys/devices/virtual/workqueue/cpumask": "4",
}
FINDINGS = {
    "PROFILE-07": "has the sysctl vm.stat_interval at '7'",
    "PROFILE-08": "has KSM on, not off",
    "PROFILE-09": "has RPS on on CPU 2, not off",
    "PROFILE-10": "has the service stalld running, not stopped",
    "OWN-01": "has /sys/class/net/lo/tx_queue_len at '999', not 1000",
    "OWN-02": "has work queues off on CPU 0, not on",
    "OWN-03": "has the service stalld running, not stopped",
}


def test_the_profile_passes_until_the_tuning_changes(tmp_path):
    def nodespec(folder, *arguments):
        return Command(tmp_path / folder, "nodespec", *map(str, arguments)).finish()

    with tools.lab("--nodes=1", "--without=nfd,local-path"), ExitStack() as changes:
        changes.enter_context(written(NODE, "/proc/sys/kernel/msgmni", "31000"))
        printed = nodespec("profile", "profile", NODE).output
        (feature := tmp_path / "standard.feature").write_text(re.search(r"(?ms)^Feature:.*\|$", printed)[0] + OWN)
        good = nodespec("good", "run", feature)
        assert good.report["verdict"] == "pass", good.output

        nodespec("capture", "capture", NODE, "-o", tmp_path / "c.zip", "--file=/sys/class/net/*/tx_queue_len")
        saved = nodespec("saved", "run", "--from", tmp_path / "c.zip", feature)
        assert saved.outcomes == good.outcomes, saved.output

        for path, value in CHANGES.items():
            changes.enter_context(written(NODE, path, value))
        tools.on_node(NODE, "systemd-run --unit=stalld sleep 600")
        changes.callback(tools.on_node, NODE, "systemctl stop stalld")
        bad = nodespec("bad", "run", feature)
    failed = {case[:-2]: each["reason"] for case, each in bad.results.items() if each["outcome"] == "failed"}
    assert bad.code == 1 and failed.keys() == FINDINGS.keys(), bad.output
    assert [name for name, finding in FINDINGS.items() if finding not in failed[name]] == [], bad.output
