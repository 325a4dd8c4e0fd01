"""Waits for device plugins, which must register again with each kubelet that starts."""

from support import progress
from support.cluster.api import Cluster
from support.deadlines import Wait
from support.kube.kinds import Object, name_of


def withdrawn(before: Object, now: Object) -> list[str]:
    """Return the extended resources that the node had, and now lists as 0, as it does those of an absent plugin."""
    had, has = (node.get("status", {}).get("allocatable", {}) for node in (before, now))
    return sorted(name for name, amount in had.items() if "/" in name and amount != "0" and has.get(name) == "0")


def await_plugins(cluster: Cluster, before: Object, wait: Wait) -> None:
    """Wait until the node offers its devices again. Until then its kubelet rejects each pod that asks for one."""
    if missing := withdrawn(before, cluster.until(before, lambda now: not withdrawn(before, now), wait)):
        progress.say(f"{name_of(before)} has offered no {' or '.join(missing)} since its kubelet restarted")
