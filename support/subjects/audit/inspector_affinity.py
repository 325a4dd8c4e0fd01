"""Keeps the inspector away from a node's pinned cores."""

from pathlib import Path

from support.cluster.pods import ROLE_LABEL
from support.cpu.cpulist import union
from support.kube.kinds import labels_of
from support.node.reading import Reading
from support.node.target import TargetNode


def keep_off_pinned_cores(target: TargetNode, reading: Reading) -> None:
    """Move the inspector's processes and its sandbox off each core that has a pinned CPU, if they have another."""
    taken = union(core.cpus for core in reading.topology.cores if core.cpus & reading.pinned)
    for owner, threads in reading.threads_by_owner.items():
        if owner.pod_uid not in reading.own_pods:
            continue
        if labels_of(reading.pods_by_uid[owner.pod_uid]).get(ROLE_LABEL) != "inspector":
            continue
        now = union(thread.affinity for thread in threads) & reading.topology.online
        cpuset = next((each.cgroup.cpus for each in reading.containers if each.name == owner.name), None)
        if now & taken and (free := now - taken or (cpuset or reading.topology.online) - taken):
            script = Path(__file__).with_name("inspector_affinity.sh").read_text()
            pod, mask = "pod" + owner.pod_uid.replace("-", "[-_]"), f"{sum(1 << cpu for cpu in free):x}"
            target.inspector.shell.run("sh", "-c", script, "keep-off", pod, mask, *(str(each.tid) for each in threads))
