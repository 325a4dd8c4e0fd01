"""What the probes of cgroups and of threads would have printed, from a copy of /proc/PID and /sys/fs/cgroup."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from support.bundles.printout import Printout
from support.bundles.tree import Tree
from support.node.cgroups import MOUNT
from support.node.owners import pod_uid_in
from support.node.parts import Part
from support.node.threads import KERNEL_THREAD, THREADS

# By the controller, which is "" on cgroup v2.
_FILES = {
    "": "cpu.max cpu.stat cpuset.cpus.effective cpuset.mems.effective memory.max",
    "cpu": "cpu.cfs_quota_us cpu.cfs_period_us cpu.stat cpuacct.usage",
    "cpuset": "cpuset.effective_cpus cpuset.effective_mems",
    "memory": "memory.limit_in_bytes",
}
_DECISIVE = ("/cpu.max", "/cpu.cfs_quota_us", "/cpuset.cpus.effective", "/cpuset.effective_cpus")


@dataclass(frozen=True)
class Process:
    """A process, with the fields of its status. It has none if that was not copied."""

    pid: int
    membership: str  # The text of its file `cgroup`.
    status: dict[str, str]

    @property
    def cgroups(self) -> dict[str, str]:
        """Its cgroup by the controller, which is "" on cgroup v2."""
        lines = re.findall(r"(?m)^\d+:([^:\n]*):(.*)", self.membership)
        return {name: path for names, path in lines for name in names.split(",")}

    @property
    def cgroup(self) -> str:
        return max(self.cgroups.values(), key=len, default="")

    @property
    def name(self) -> str:
        return self.status.get("Name", "")

    @property
    def affinity(self) -> str:
        """That of its main thread. Empty for a process that has ended."""
        return "" if self.status.get("State", "").startswith(("Z", "X")) else self.status.get("Cpus_allowed_list", "")


def processes_in(tree: Tree) -> list[Process]:
    found = []
    for pid in sorted(filter(str.isdecimal, tree.names("proc")), key=int):
        if membership := tree.text(f"proc/{pid}/cgroup"):
            status = re.findall(
                r"(?m)^(Name|State|PPid|Cpus_allowed_list):\s*(.*)", tree.text(f"proc/{pid}/status") or ""
            )
            found.append(Process(int(pid), membership, dict(status)))
    return found


def print_cgroups(tree: Tree, processes: list[Process]) -> Printout:
    """Print the cgroups of these processes, and those above them."""
    found, folders = Printout(), {}
    for each in (each for each in processes if each.affinity):
        found.texts[f"/proc/{each.pid}/cgroup"] = each.membership
        found.texts[f"/proc/{each.pid}/status"] = f"Cpus_allowed_list:\t{each.affinity}"
        legacy = each.cgroups.keys() & _FILES.keys() - {""}
        for controller in legacy or each.cgroups.keys() & {""}:
            cgroup = PurePosixPath(each.cgroups[controller])
            for level in (cgroup, *cgroup.parents)[:-1]:
                folders[f"{MOUNT}/{controller}".rstrip("/") + str(level)] = _FILES[controller].split()
    for folder, names in folders.items():
        texts = {f"{folder}/{name}": tree.text(f"{folder}/{name}") for name in names}
        found.texts |= {path: text for path, text in texts.items() if text}
        if pod_uid_in(folder):  # Otherwise a file that was not copied would read as no quota, or as the pod's CPUs.
            found.missing.update(path for path in texts if path.endswith(_DECISIVE))
        if pages := re.findall(r"(?m)^(?:anon|shmem) .*", tree.text(f"{folder}/memory.numa_stat") or ""):
            found.record(f"{folder}/memory.numa_stat", pages)
    found.texts["page"] = "0 kB"  # Only cgroup v1 counts in pages, and its counts are left out.
    if not any(path.endswith(("/cpuset.cpus.effective", "/cpuset.effective_cpus")) for path in found.texts):
        found.lacks.add(Part.CGROUPS)
    return found


def print_host_threads(processes: list[Process]) -> Printout:
    """Print the main thread of each process. No start time or policy is known, and none is printed.

    Of the kernel's threads, only those are printed of which the name or the affinity tells whether they can be moved.
    """
    found, threads = Printout(), []
    for each in (each for each in processes if each.affinity):
        in_kernel = "2" in (str(each.pid), each.status.get("PPid"))
        if not in_kernel or each.affinity.isdecimal() or re.match(r"kworker/u|rcuo|irq/\d+-", each.name):
            threads.append((each, KERNEL_THREAD if in_kernel else 0))
    if not threads:
        return Printout(lacks={Part.PROCESSES}, unparsed={THREADS.parse: Part.PROCESSES.value})
    found.record("thread", [f"{it.pid} {it.pid} {it.affinity} {flags} 0 0 0 {it.name}" for it, flags in threads])
    found.record("process", [f"{each.pid} {each.cgroup}" for each, _ in threads])
    found.texts |= {"/proc/uptime": "inf", "/proc/stat": "btime 0"}
    return found
