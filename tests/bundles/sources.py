"""Each kind of bundle, of a constructed node."""

import json
import re
from dataclasses import replace

from support.bundles import capture
from support.cpu.cpulist import parse_list
from tests.audit.nodes import CONFIG, KERNEL
from tests.bundles.archives import tar_of, write


def captured(path, *nodes, unread=()):
    with path.open("wb") as file, capture.writing(file) as writer:
        for node in nodes:
            earlier = node.sampled()
            writer.add(replace(node.sampled(), before=replace(earlier, before=None)))
        for name in unread:
            writer.add_unread(name, "is not Ready")
    return path


def machine_files(node):
    """The files of /sys and of /proc/irq, and the kernel's arguments."""
    printed, cpus = node.printed(), sorted(node.topology.online)
    files = {path: printed[path] for path in printed.paths if re.match("/sys/(?!fs)|/proc/irq", path)}
    lines = [" ".join(f"CPU{cpu}" for cpu in cpus)]
    lines += (f"{irq}: {' 0' * len(cpus)} IR-PCI-MSI 1-edge {each[0]}" for irq, each in node.interrupts.items())
    files |= {"/proc/interrupts": "\n".join(lines), "/proc/cmdline": node.files["/proc/cmdline"]}
    return {path[1:]: text for path, text in files.items()}


def sos_files(node, flags=""):
    printed = node.printed()
    files = {path[1:]: printed[path] for path in printed.paths if path.startswith(("/sys/fs", "/var"))}
    for pid, (name, affinity, cgroup, kind, *_) in enumerate(node.threads, 10):
        files[f"proc/{pid}/cgroup"] = f"0::{cgroup}"
        files[f"proc/{pid}/status"] = (
            f"Name:\t{name}\nPPid:\t{2 if kind & KERNEL else 1}\nCpus_allowed_list:\t{affinity}"
        )
    return (
        machine_files(node)
        | files
        | {
            CONFIG[1:]: node.config_files[CONFIG],
            "sos_commands/host/hostname": "worker-1",
            "sos_commands/process/ps_auxwww": f"root 9 1.0 ? Ssl 10:00 0:07 /usr/bin/kubelet --config={CONFIG} {flags}",
            "installed-debs": "ii  kubelet  1.34.3-1.1  amd64",
        }
    )


def sosreport(path, node, without="$^", flags=""):
    files = sos_files(node, flags).items()
    return write(path, {f"sosreport-x/{name}": text for name, text in files if not re.search(without, name)})


def must_gather(path, node, pod_resources=True):
    files = {
        "cluster-scoped-resources/core/nodes/worker-1.yaml": json.dumps(node.object),
        "nodes/worker-1/sysinfo.tgz": tar_of(machine_files(node)),
    }
    if pod_resources:
        pods = [
            {
                "name": pod["metadata"]["name"],
                "namespace": pod["metadata"]["namespace"],
                "containers": [{"name": name, "cpu_ids": sorted(parse_list(cpus))} for name, cpus in own.items()],
            }
            for pod in node.pods
            if (own := node.entries.get(pod["metadata"]["uid"]))
        ]
        files["nodes/worker-1/podresources.json"] = json.dumps({"pod_resources": pods})
    return write(path, {f"quay-io-image/{name}": text for name, text in files.items()})
