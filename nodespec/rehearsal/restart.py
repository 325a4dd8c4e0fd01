"""Restarts the clone's kubelet, and says what that has done to the stand-ins."""

import re
import time
from collections.abc import Iterator

from nodespec.local_kubelet import last_error
from nodespec.rehearsal.clone import Clone
from nodespec.rehearsal.lab_node import until
from nodespec.rehearsal.stand_ins import StandIn
from support.checks.forecast import Verdict
from support.cluster.pods import has_ended, is_ending
from support.cpu.cpulist import named
from support.deadlines import Wait
from support.kube.kinds import Object, name_of
from support.node.containers import kubelet_uid
from support.node.reading import Reading

_SYNCS = re.compile(r"^kubelet_pod_worker_duration_seconds_count\S* (\d+)$", re.MULTILINE)


def restart(clone: Clone, before: Reading) -> tuple[Verdict, list[str]]:
    lab = clone.lab
    if log := lab.restart_kubelet():
        return "will-not-start", [f"the kubelet has exited: {last_error(log) or log[-200:]}"]

    def has_synced() -> bool:
        """A kubelet replaces the containers that it takes for changed in its first sync of a pod."""
        pods = lab.pods()
        running = [pods[name_of(each.manifest)] for each in clone.stand_ins if each.runs]
        syncs = sum(map(int, _SYNCS.findall(lab.metrics())))
        return syncs >= sum(not has_ended(pod) for pod in running) + bool(clone.devices)

    until(has_synced, "the kubelet to sync its pods", Wait.POD_START.seconds + 10 * len(before.containers))
    until(clone.offers_devices, "the device plugin")
    time.sleep(Wait.RECONCILE.seconds)  # For the managers' first pass, an eviction, or an exit that comes late.
    if (exits := lab.sh("systemctl show -P NRestarts kubelet").strip()) != "0":
        return "will-not-start", [f"the kubelet has started, and then exited {exits} times"]
    until(lambda: not any(map(is_ending, lab.pods().values())), "the rejected pods to end")
    after = lab.read()
    harm = [text for each in clone.stand_ins for text in _harm(each, before, after)]
    return "drain" if harm else "safe", harm


def _harm(stand_in: StandIn, before: Reading, after: Reading) -> Iterator[str]:
    pod: Object = next(pod for pod in after.pods if name_of(pod) == name_of(stand_in.manifest))
    if has_ended(pod):
        yield f"{stand_in.title} has ended with {pod['status'].get('reason')}: {pod['status'].get('message')}"
        return
    now = {each.id: each.cgroup.cpus for each in after.containers}
    for each in (each for each in before.containers if each.pod_uid == kubelet_uid(pod)):
        name = f"{stand_in.title}/{each.checkpoint_key[1]}"
        if each.id not in now:
            yield f"{name} was restarted"
        elif each.pinned and now[each.id] != each.cgroup.cpus:
            yield f"{name} has {named(now[each.id])} of the clone, and had {named(each.cgroup.cpus)}"
