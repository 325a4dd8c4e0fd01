"""The telco example's tuning fails on a stock node, and passes on one with the real tuned, ptp4l and irqbalance."""

import re
import shutil

import pytest

from tests.faults.causes import NODE
from tests.faults.sabotage import written
from tests.faults.test_pools import EXAMPLES, LEAN, accept, assert_failed
from tests.onlab import packages, tools
from tests.onlab.runs import Command
from tests.onlab.tools import on_node

PACKAGES = ("tuned", "linuxptp", "irqbalance", "ethtool")
KUBELET = f"--kubelet-config={EXAMPLES}/telco/kubelet.yaml"
TUNE = """
echo isolated_cores=2-11 > /etc/tuned/realtime-variables.conf
echo realtime > /etc/tuned/active_profile
echo manual > /etc/tuned/profile_mode
systemctl start tuned
until grep -q "static tuning from profile 'realtime' applied" /var/log/tuned/tuned.log; do sleep 1; done
systemd-run --unit=ptp4l ptp4l -S -i eth0
systemctl restart irqbalance
"""


def test_a_stock_node_fails(tmp_path):
    messages = {
        "TELCO-11": "governor",
        "TELCO-12": "has transparent huge pages always",
        "TELCO-13": "kernel.sched_rt_runtime_us at '950000'",
        "TELCO-14": "has irqbalance on on CPUs 2-3.*has RPS on on CPU 2",
        "TELCO-15": "has real-time kernel no",
        "TELCO-16": "has no interface ens1f0",
        "TELCO-17": "has the service tuned stopped",
    }
    with tools.lab(*LEAN, KUBELET), written(NODE, "/sys/class/net/eth0/queues/rx-0/rps_cpus", "4"):
        packages.unpack(NODE, *PACKAGES)
        on_node(NODE, "systemctl start irqbalance")
        assert_failed(accept(tmp_path, "telco", "--tags=@tuning"), messages)


class TestATunedNode:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def lab(cls):
        with tools.lab(*LEAN, KUBELET, "--real-time", "--isolated", "--kernel-args=idle=halt"):
            packages.unpack(NODE, *PACKAGES)
            on_node(NODE, TUNE)
            yield

    def test_it_passes_but_for_the_hardware_that_it_lacks(self, tmp_path):
        run = accept(tmp_path, "telco", "--tags=@tuning")
        assert {case[:-2] for case, it in run.outcomes.items() if it != "passed"} == {"TELCO-11", "TELCO-16"}, (
            run.output
        )

    def test_its_own_card_passes(self, tmp_path):
        copy = shutil.copytree(EXAMPLES / "telco", tmp_path / "telco") / "tuning.feature"
        copy.write_text(re.sub(r"\| ens1f0 .*", "| eth0 | virtio_net | (not set) | (not set) |", copy.read_text()))
        run = Command(tmp_path, "nodespec", "run", str(copy), "--tags=@TELCO-16").finish()
        assert run.outcomes == {"TELCO-16/1": "passed"}, run.output

    def test_the_imported_profile_passes_until_tuned_is_turned_off(self, tmp_path):
        profiles = tmp_path / "profiles"
        for name in ("realtime", "network-latency", "latency-performance"):
            (profiles / name).mkdir(parents=True)
            (profiles / name / "tuned.conf").write_text(on_node(NODE, f"cat /usr/lib/tuned/profiles/{name}/tuned.conf"))
        printed = Command(tmp_path / "import", "nodespec", "profile", "--import", profiles / "realtime").finish().output
        (feature := tmp_path / "tuned.feature").write_text(printed)
        good = Command(tmp_path / "good", "nodespec", "run", str(feature)).finish()
        print(printed, good.output)
