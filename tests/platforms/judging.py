"""What `show` makes of a constructed node after it was saved, or of a reading that was recorded on the lab."""

import json
import lzma
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from support.bundles import capture
from support.catalog import SUBJECTS, Settings
from support.checks.forecast import forecast_of
from support.checks.next_start import Proposal
from support.cpu.cpulist import format_list
from support.engine.run import Run, connect
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS
from support.node.saved_reading import load, save
from support.subjects.audit.diagnosis import diagnose
from support.subjects.audit.node_view import view_of
from tests.audit.audits import audit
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


def edited(reading, old, new):
    """Return a reading with another text in what its probes have printed."""
    saved = json.loads(save(reading)) | {"before": None}
    saved["files"], count = re.subn(old, new, saved["files"])
    assert count, old
    return load(json.dumps(saved))


def container(reading, name):
    return next(each for each in reading.containers if each.name == f"default/{name}/app")


def with_cpuset(reading, name, cpus):
    """Return a reading in which somebody has written a container's cpuset."""
    scope = re.escape(reading.cgroup_of(container(reading, name)))
    reading = edited(
        reading, rf"({scope}/cpuset.cpus.effective\t|{scope}\t[^\n]*?\bcpuset.cpus=)[-,\d]*", rf"\g<1>{cpus}"
    )
    pids = "|".join(str(each.pid) for each in reading.threads_of(container(reading, name)))
    return edited(reading, rf"(/proc/(?:{pids})/status\tCpus_allowed_list:\t)[-,\d]*", rf"\g<1>{cpus}")


def pins(reading):
    """Return each pinned container's own CPUs and its shared ones, as `show` has them."""
    shown = (each for each in view_of(reading, judged=False).containers if each.pinned)
    return {each.name.split("/")[1]: (format_list(each.cpus), format_list(each.shared_cpus)) for each in shown}


def capture_of(reading, folder):
    with (folder / "capture.zip").open("wb") as file, capture.writing(file) as writer:
        writer.add(reading)
    return folder / "capture.zip"


def audited(reading, folder):
    """Run the audit's scenarios on a capture of the reading, and return the ids of those with each outcome."""
    run, found = Run(connect(Settings(bundle=capture_of(reading, folder))), subjects=SUBJECTS), defaultdict(set)
    for case, result in audit(run).items():
        found[result.outcome].add(case.partition("/")[0])
    return found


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
    done = subprocess.run(["sh", "-c", f"{script}true", "probe", "/var/lib/kubelet"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return NodeFiles(done.stdout.replace(str(root), ""))
