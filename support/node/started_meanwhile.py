"""Other people's containers that start under a run's kubelet settings, and keep what those gave them."""

from collections.abc import Iterator
from datetime import datetime

from support.cluster.pods import containers_of, pod_title
from support.cpu.allocation import NodeSnapshot, Quota
from support.cpu.cpulist import format_list
from support.kube.kinds import Object, statuses_of
from support.kubelet.settings import KubeletSettings
from support.node.containers import asks_for_pinning, kubelet_uid
from support.quantities import millis


def would_start_otherwise(pod: Object, own: KubeletSettings, other: KubeletSettings) -> bool:
    """Return whether the pod would get another quota or other memory nodes under the other settings."""
    limited = any(map(_has_cpu_limit, [pod["spec"], *containers_of(pod)]))
    return (limited and _period(own) != _period(other)) or _has_memory_pinned(pod, own) != _has_memory_pinned(
        pod, other
    )


def started_within(pod: Object, seconds: range) -> bool:
    moments = (pod["status"].get("startTime"), *map(_start_of, statuses_of(pod).values()))
    return any(_is_within(moment, seconds) for moment in moments)


def left_changed(pods: list[Object], snapshot: NodeSnapshot, own: KubeletSettings, seconds: range) -> Iterator[str]:
    """Describe what the pods have, and would not have under the node's own settings.

    Only what started within `seconds`, in Unix time by the node's clock, can be the run's doing.
    """
    running = {each.checkpoint_key: each.cgroup for each in snapshot.containers}
    every = frozenset(snapshot.topology.numa_nodes) - snapshot.topology.memoryless
    for pod in pods:
        containers, found = containers_of(pod), list[str | None]()
        # No kubelet is restarted under a pinned pod, so one that is here has started under the node's own settings.
        pinned = own.policy == "static" and any(asks_for_pinning(pod, each) for each in containers)
        pod_limit = _has_cpu_limit(pod["spec"])
        for container in containers:
            if pinned or not (cgroup := running.get((kubelet_uid(pod), container["name"]))):
                continue
            if _is_within(pod["status"].get("startTime"), seconds):
                limited = pod_limit or all(map(_has_cpu_limit, containers))
                found.append(_wrong_quota(cgroup.pod_quota, limited, own))
            if _is_within(_start_of(statuses_of(pod)[container["name"]]), seconds):
                found.append(_wrong_quota(cgroup.quota, pod_limit or _has_cpu_limit(container), own))
                if pod["status"].get("qosClass") == "Guaranteed":
                    found.append(_wrong_memory(cgroup.memory_nodes, every, own))
        if wrong := list(dict.fromkeys(filter(None, found))):
            yield f"pod {pod_title(pod)} has {' and '.join(wrong)}"


def _start_of(status: Object) -> str | None:
    moment: str | None = status["state"].get("running", {}).get("startedAt")
    return moment


def _is_within(moment: str | None, seconds: range) -> bool:
    return bool(moment and int(datetime.fromisoformat(moment).timestamp()) in seconds)


def _has_cpu_limit(holder: Object) -> bool:
    return bool(millis((holder.get("resources", {}).get("limits") or {}).get("cpu", 0)))


def _has_memory_pinned(pod: Object, settings: KubeletSettings) -> bool:
    return settings.memory_policy == "Static" and pod["status"].get("qosClass") == "Guaranteed"


def _period(settings: KubeletSettings) -> int | None:
    return settings.quota_period if settings.enforces_quotas else None


def _wrong_quota(quota: Quota | None, limited: bool, own: KubeletSettings) -> str | None:
    if not limited or (quota.period if quota else None) == _period(own):
        return None
    return f"a CPU quota with a period of {quota.period / 1000:g}ms" if quota else "no CPU quota"


def _wrong_memory(nodes: frozenset[int], every: frozenset[int], own: KubeletSettings) -> str | None:
    if own.memory_policy == "Static":
        return "memory on every NUMA node" if len(every) > 1 and nodes >= every else None
    return None if nodes >= every else f"only the memory of NUMA node {format_list(nodes)}"
