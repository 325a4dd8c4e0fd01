"""What `show` makes of a constructed node after it was saved, or of a reading that was recorded on the lab."""

import lzma
import subprocess
from pathlib import Path

from support.checks.forecast import forecast_of
from support.checks.next_start import Proposal
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS
from support.node.saved_reading import load, save
from support.subjects.audit.diagnosis import diagnose
from tests.audit.nodes import Node

RECORDED = Path(__file__).with_name("recorded")
NO_MANAGERS = {
    "cpuManagerPolicy": "none",
    "cpuManagerPolicyOptions": {},
    "topologyManagerPolicy": "none",
    "memoryManagerPolicy": "None",
}


def recorded(name):
    return load(lzma.decompress((RECORDED / f"{name}.json.xz").read_bytes()).decode())


def reading_of(node):
    return load(save(node.sampled())) if isinstance(node, Node) else node


def findings(node):
    return diagnose(reading_of(node))[0]


def told(node):
    return [f"{each.behaviour} {each.offender} {each.evidence}" for each in findings(node)]


def unread(node):
    return diagnose(reading_of(node))[2]


def assert_healthy(node):
    assert (told(node), unread(node)) == ([], [])


def forecast(node, **settings):
    found = forecast_of(reading_of(node), Proposal(settings))
    return found.verdict, " ".join(found.reasons)


def annotate(pod, annotations):
    pod["metadata"]["annotations"] = pod["metadata"].get("annotations", {}) | annotations
    return pod


def on_crio(pod):
    status = pod["status"]["containerStatuses"][0]
    status["containerID"] = status["containerID"].replace("containerd://", "cri-o://")
    return pod


def give(node, pod, cpus):
    """Write a container's cpuset."""
    cgroup = node.cgroups[pod["metadata"]["name"]]
    node.tree[cgroup]["cpuset.cpus"] = cpus
    node.cgroup_file(pod, "cpuset.cpus.effective", cpus)
    for thread in (each for each in node.threads if each[2] == cgroup):
        thread[1] = cpus


def probed(probe, root, files):
    """Run a probe with this machine's shell, on a node that has only these files."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    script = ((SCRIPTS / "library.sh").read_text() + probe.text).replace("/proc/1/root", str(root))
    script = script.replace('"/proc/', f'"{root}/proc/').replace(" /proc/", f" {root}/proc/")
    printed = subprocess.run(["sh", "-c", script, "probe", "/var/lib/kubelet"], capture_output=True, text=True).stdout
    return NodeFiles(printed.replace(str(root), ""))
