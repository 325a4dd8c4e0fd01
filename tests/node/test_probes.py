"""Probes, with this machine's shell in place of the inspector's."""

import subprocess
from collections import Counter
from types import SimpleNamespace

import pytest

from support.checks.registry import DECLARED_PROBES
from support.kube.kinds import LEASE
from support.kubelet.checkpoints import BrokenCheckpoint, CpuCheckpoint, MemoryCheckpoint
from support.node import inspector
from support.node.cgroups import CGROUPS
from support.node.files import NodeFiles
from support.node.kubelet_files import KUBELET_FILES
from support.node.probe import SCRIPTS, Probe
from support.node.reading import PROBES
from support.node.target import TargetNode
from tests.standin.builders import api_server, node, workspace_on


@pytest.fixture
def execs(monkeypatch, tmp_path):
    commands = []
    (tmp_path / "library.sh").touch()
    monkeypatch.setattr(inspector, "SCRIPTS", tmp_path)

    def run(*command):
        commands.append(command)
        return subprocess.run(command, capture_output=True, text=True).stdout

    monkeypatch.setattr(inspector, "await_tool", lambda workspace, pod, done: pod)
    monkeypatch.setattr(inspector, "Shell", lambda cluster, pod: SimpleNamespace(run=run))
    return commands


def test_a_reading_is_one_exec_is_parsed_once_and_takes_no_lease_of_the_node(tmp_path, execs):
    parsed = []

    def probe(name):
        (tmp_path / name).write_text(f"printf '/{name}\\t{name} in %s\\n' \"$1\"\n")
        return Probe(tmp_path / name, lambda files: parsed.append(name) or files[f"/{name}"])

    probes, server = [probe("one"), probe("two")], api_server(node("a"))
    target = TargetNode(workspace_on(server), node("a"), False)
    target.inspector.checkpoint_folder, target.inspector.kubelet = "/root", None
    reading = target.inspector.read(*probes, *probes)
    assert [each.of(reading) for each in probes * 2] == ["one in /root", "two in /root"] * 2
    assert (len(execs), parsed) == (1, ["one", "two"])
    assert not target.leased and not any("node a" in str(lease) for lease in server.all(LEASE))


def test_no_two_probes_of_the_audit_print_the_same_file(tmp_path):
    """Its lines would be read twice."""
    library = (SCRIPTS / "library.sh").read_text().replace("/proc/1/root", "/")
    printed = Counter()
    for probe in dict.fromkeys([*PROBES, *DECLARED_PROBES]):
        command = ["sh", "-c", library + probe.text, "probe", str(tmp_path)]
        printed.update(NodeFiles(subprocess.run(command, capture_output=True, text=True).stdout).paths)
    assert {"/sys/devices/system/cpu/online", "/proc/cmdline", "thread"} <= printed.keys()
    assert [path for path, count in printed.items() if count > 1] == []


@pytest.mark.parametrize(("probe", "form"), [(CGROUPS, CpuCheckpoint), (KUBELET_FILES, MemoryCheckpoint)])
def test_an_empty_checkpoint_is_told_from_a_missing_one(tmp_path, probe, form):
    library = (SCRIPTS / "library.sh").read_text().replace("/proc/1/root", "/")

    def read():
        command = ["sh", "-c", library + probe.text, "probe", str(tmp_path)]
        files = NodeFiles(subprocess.run(command, capture_output=True, text=True).stdout)
        return form.read(files, str(tmp_path))

    assert read() is None
    (tmp_path / form.file).touch()
    with pytest.raises(BrokenCheckpoint, match=f"{form.file} is empty, so the kubelet would exit"):
        read()
