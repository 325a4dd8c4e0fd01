"""Finds a container's cgroups through its processes, on cgroup v1 or v2 and with any cgroup driver or runtime."""

import re
from collections import defaultdict

from support.cpu.allocation import CgroupState, Quota
from support.cpu.cpulist import parse_list, union
from support.errors import SuiteError
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe

MOUNT = "/sys/fs/cgroup"
# Where CRI-O puts the pinned CPUs of a container that has shared ones too. A partition takes them from its parent.
CRIO_CHILD = "/cgroup-child"
V1_UNLIMITED = 2**62  # cgroup v1 writes "no limit" as a number above this.


def _index(files: NodeFiles) -> dict[str, dict[int, str]]:
    """Return {word: {pid: CPU affinity}} for each word in a process's cgroup path. One word is the container's id."""
    index: dict[str, dict[int, str]] = defaultdict(dict)
    for pid in sorted(files.numbers(r"/proc/(\d+)/cgroup")):
        if affinity := files.fields(f"/proc/{pid}/status", ":").get("Cpus_allowed_list"):
            # Skip conmon, CRI-O's monitor process: the name of its cgroup also has the container's id.
            for name in (name for name in _cgroup(files, pid, "cpu").split("/") if "conmon" not in name):
                for word in re.split("[-:.]", name):
                    index[word][pid] = affinity
    return index


CGROUPS = Probe(SCRIPTS / "cgroups.sh", _index)


def cgroup_state_of(files: NodeFiles, container_id: str) -> CgroupState | None:
    """Return the container's cgroup state, or None if it has no process."""
    processes = CGROUPS.of(files).get(container_id)
    if not processes:
        return None
    pid = next(iter(processes))
    cpu, cpuset = _cgroup(files, pid, "cpu"), _cgroup(files, pid, "cpuset")
    if ".." in cpu.split("/"):
        raise SuiteError("the runtime hides the node's cgroups even from a privileged pod")
    cpuset = cpuset.removesuffix(CRIO_CHILD)
    below_pod = [level for level in _levels(cpu) if container_id in level]
    scope = below_pod[-1]
    of_pod = scope.rpartition("/")[0]
    cpus = _nearest(files, cpuset, "cpuset.cpus.effective", "cpuset.effective_cpus")
    if cpus is None:
        return None  # It ended while the node was being read.
    stat = files.fields(f"{scope}/cpu.stat")
    pod = next((level for level in _levels(cpuset) if container_id not in level), cpuset)
    pod_cpus = _nearest(files, pod, "cpuset.cpus.effective", "cpuset.effective_cpus")
    memory = _levels(_cgroup(files, pid, "memory"))
    quotas = (_quota(files, level) for level in below_pod)
    return CgroupState(
        cpus=parse_list(cpus) | parse_list(files.get(f"{cpuset}{CRIO_CHILD}/cpuset.cpus.effective") or ""),
        affinity=union(map(parse_list, processes.values())),
        memory_nodes=parse_list(_nearest(files, cpuset, "cpuset.mems.effective", "cpuset.effective_mems") or ""),
        quota=min(filter(None, quotas), key=lambda quota: quota.share, default=None),
        pod_quota=_quota(files, of_pod),
        throttled_periods=sum(
            int(files.fields(f"{level}/cpu.stat").get("nr_throttled", 0)) for level in (*below_pod, of_pod)
        ),
        cpu_microseconds=int(stat.get("usage_usec") or int(files.get(f"{scope}/cpuacct.usage") or 0) // 1000),
        pod_cpus=parse_list(pod_cpus) if pod_cpus else None,
        memory_limit=_memory_limit(files, [level for level in memory if container_id in level]),
        pod_memory_limit=_memory_limit(files, [level for level in memory if container_id not in level][:1]),
        cpuset_folder=cpuset,
    )


def _cgroup(files: NodeFiles, pid: int, controller: str) -> str:
    unified = ""
    for line in files[f"/proc/{pid}/cgroup"].splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            return f"{MOUNT}/{controller}{path}".rstrip("/")
        if not controllers:
            unified = path
    return (MOUNT + unified).rstrip("/")


def _levels(folder: str) -> list[str]:
    """Return the folder and those above it. pathlib would take most of the time of a reading."""
    return [folder.rsplit("/", up)[0] for up in range(folder.count("/"))]


def _nearest(files: NodeFiles, cgroup: str, *names: str) -> str | None:
    """Return the content of one of these files, from the cgroup or else its nearest ancestor that has one.

    A cgroup in which a controller is not enabled inherits its values. Return None if the cgroup itself is gone.
    """
    if not any(files.get(f"{cgroup}/{name}") is not None for name in (*names, "cpu.stat")):
        return None
    texts = (files.get(f"{level}/{name}") for level in _levels(cgroup) for name in names)
    return next((text for text in texts if text is not None), None)


def _quota(files: NodeFiles, cgroup: str) -> Quota | None:
    v1 = [files.get(f"{cgroup}/cpu.cfs_quota_us") or "-1", files.get(f"{cgroup}/cpu.cfs_period_us") or ""]
    runtime, period = (files.get(f"{cgroup}/cpu.max") or "").split() or v1
    return None if runtime in ("max", "-1") else Quota(int(runtime), int(period), cgroup)


def _memory_limit(files: NodeFiles, cgroups: list[str]) -> int | None:
    texts = (files.get(f"{cgroup}/{name}") for cgroup in cgroups for name in ("memory.max", "memory.limit_in_bytes"))
    return min((int(text) for text in texts if text and text != "max" and int(text) < V1_UNLIMITED), default=None)
