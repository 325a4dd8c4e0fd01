"""A capture of a damaged node gets the findings of the live audit, and a root shell's says why a kubelet is down."""

import base64
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest
import yaml

from tests.faults import causes, loads, test_audit
from tests.faults.accounts import FAULTS
from tests.faults.causes import NODE
from tests.faults.exam import CAUSES, CAUSES_WITHOUT_WHOLE_CORES
from tests.faults.test_audit import json_of, together, workload
from tests.onlab import tools
from tests.onlab.runs import Command, only
from tests.onlab.tools import KUBELET_CONFIG, give_kubelet, kubectl, on_node

AUDIT = "--tags=@audit and not @AUDIT-03"
NO_CLUSTER = {"KUBECONFIG": os.devnull}


def from_bundle(folder, command, bundle, *arguments):
    return Command(folder, "nodespec", command, f"--from={bundle}", *arguments, env=os.environ | NO_CLUSTER).finish()


def live_and_captured(folder):
    live = Command(folder / "live", "nodespec", "run", AUDIT, only(NODE)).finish()
    taken = Command(folder / "capture", "nodespec", "capture", NODE, "-o", str(folder / "node.zip")).finish()
    assert taken.code == 0, taken.output
    return live, from_bundle(folder / "offline", "run", folder / "node.zip", AUDIT)


def kinds(run):
    return {case: {each["kind"] for each in result["findings"]} for case, result in run.results.items()}


def assert_alike(folder, entries):
    with ExitStack() as stack:
        together(stack, entries)
        live, offline = live_and_captured(folder)
    for entry in entries:
        assert kinds(offline)[entry.case] == kinds(live)[entry.case]
        assert re.search(entry.message, offline.results[entry.case]["reason"] or ""), offline.output


def from_a_shell(folder):
    script = subprocess.check_output([sys.executable, "-m", "nodespec", "capture", "--script"], text=True)
    steps = "cd $(mktemp -d); cat > capture.sh; sh capture.sh node.tgz >&2; base64 node.tgz; rm -r $PWD"
    (folder / "node.tgz").write_bytes(base64.b64decode(on_node(NODE, steps, stdin=script)))
    (view,) = json.loads(json_of(from_bundle(folder / "show", "show", folder / "node.tgz", "-o", "json")))["nodes"]
    return view


class TestAnIsolatedNode:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def lab(cls):
        with tools.lab(*test_audit.OPTIONS, f"--kubelet-config={test_audit.KUBELET}"):
            kubectl("label", "--overwrite", "node", NODE, "pool=telco")
            yield

    def test_healthy_it_passes_and_damaged_it_fails_alike(self, tmp_path):
        with workload():
            live, offline = live_and_captured(tmp_path / "good")
            assert offline.outcomes == live.outcomes and (offline.code, live.code) == (0, 0), offline.output
            assert_alike(tmp_path / "bad", CAUSES)
        bundles = (tmp_path / it / "node.zip" for it in ("good", "bad"))
        changes = Command(tmp_path, "nodespec", "compare", *bundles, "-Disolated=all")
        assert changes.finish().code == 1
        assert "hugepages-2Mi of NUMA node 1: 16 -> 32" in changes.output and "rogue.service" in changes.output

    def test_a_root_shell_tells_why_the_kubelet_is_down(self, tmp_path):
        with workload():
            assert from_a_shell(tmp_path)["cpu_map"]["holders"] == {"default/du/app": [2, 3]}
            with causes.more_huge_pages():
                on_node(NODE, "systemctl stop kubelet")
                try:
                    view = from_a_shell(tmp_path)
                finally:
                    on_node(NODE, "systemctl start kubelet")
        assert "where the machine now has 32 MiB more" in view["findings"][-1]["evidence"]
        assert view["kubelet"]["reserved CPUs"] == "0-1"

    def test_without_whole_cores(self, tmp_path):
        original = on_node(NODE, 'cat "$1"', KUBELET_CONFIG)
        changes = {"cpuManagerPolicyOptions": {}, "reservedSystemCPUs": "0"}
        give_kubelet(NODE, yaml.safe_dump(yaml.safe_load(original) | changes))
        try:
            assert_alike(tmp_path, CAUSES_WITHOUT_WHOLE_CORES)
        finally:
            give_kubelet(NODE, original)


class TestAccounts:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def lab(cls):
        with tools.lab(*loads.OPTIONS), loads.three_pods():
            yield

    @pytest.mark.parametrize("fault", [each for each in FAULTS if each.case], ids=lambda fault: fault.name)
    def test_a_capture_has_the_fault(self, tmp_path, fault):
        with fault.damage():
            live, offline = live_and_captured(tmp_path)
        assert kinds(offline)[fault.case] == kinds(live)[fault.case] != set(), offline.output
