"""Joins what the API server says of a node's pods with what its kernel and the kubelet's checkpoint say."""

from collections.abc import Callable, Iterable, Iterator

from support.cluster.pods import containers_of, has_ended, is_leaving
from support.cpu.allocation import RunningContainer, Unexamined
from support.kube.kinds import Object, annotations_of, name_of, statuses_of
from support.kubelet.checkpoints import Assignments
from support.node.cgroups import cgroup_state_of
from support.node.files import NodeFiles
from support.quantities import millis, quantity

HEALTH_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_HIDDEN = "no process on the node is under its id: it has just exited, or is in a sandbox such as Kata or gVisor"


def kubelet_uid(pod: Object) -> str:
    """Return the pod's UID as the kubelet knows it. For a static pod that is a hash, not the mirror pod's UID."""
    return annotations_of(pod).get("kubernetes.io/config.mirror") or str(pod["metadata"]["uid"])


def allocated_millicpus(pod: Object, container: Object) -> int:
    """Return the CPU request that the kubelet has accepted. The spec may show a resize that it has refused."""
    status = statuses_of(pod).get(container["name"], {})
    sources = (
        status.get("allocatedResources"),
        status.get("resources", {}).get("requests"),
        container.get("resources", {}).get("requests"),
    )
    return millis(next((each["cpu"] for each in sources if each and "cpu" in each), 0))


def asks_for_pinning(pod: Object, container: Object) -> bool:
    """Return whether the static policy would pin this container, given its QoS class and allocated CPU request."""
    request = allocated_millicpus(pod, container)
    guaranteed = pod["status"].get("qosClass") == "Guaranteed" and not pod["spec"].get("resources")
    return guaranteed and request > 0 and request % 1000 == 0


def is_fixed(pod: Object, container: Object) -> bool:
    """Return whether the container has CPU and memory limits that equal its requests."""
    resources = statuses_of(pod).get(container["name"], {}).get("resources") or container.get("resources", {})
    requests, limits = resources.get("requests", {}), resources.get("limits", {})
    return all(0 < quantity(limits.get(name, 0)) == quantity(requests.get(name, 0)) for name in ("cpu", "memory"))


def has_whole_cpus(pod: Object, container: Object) -> bool:
    """Return whether the container asks for whole CPUs, with limits that equal its requests."""
    return is_fixed(pod, container) and allocated_millicpus(pod, container) % 1000 == 0


def container_name(pod: Object, container: str, ours: bool) -> str:
    return f"{name_of(pod)}/{container}" if ours else f"{pod['metadata']['namespace']}/{name_of(pod)}/{container}"


def spec_of(pod: Object, container: RunningContainer) -> Object:
    return next(each for each in containers_of(pod) if each["name"] == container.checkpoint_key[1])


def running_containers(
    pods: list[Object],
    files: NodeFiles,
    assignments: Assignments,
    static: bool,
    ours: Callable[[Object], bool],
) -> Iterator[RunningContainer]:
    for pod in pods:
        statuses = statuses_of(pod)
        for container in containers_of(pod):
            container_id = statuses.get(container["name"], {}).get("containerID", "").rpartition("/")[2]
            if container_id and (cgroup := cgroup_state_of(files, container_id)):
                checkpointed = assignments.get(kubelet_uid(pod), {}).get(container["name"])
                yield RunningContainer(
                    container_name(pod, container["name"], ours(pod)),
                    cgroup,
                    pinned=static and (bool(checkpointed) or asks_for_pinning(pod, container)),
                    ours=ours(pod),
                    checkpointed=checkpointed,
                    id=container_id,
                    pod_uid=kubelet_uid(pod),
                    millicpus=allocated_millicpus(pod, container),
                )


def unexamined_of(
    pods: list[Object], running: Iterable[RunningContainer], pins: bool, ours: Callable[[Object], bool]
) -> Iterator[Unexamined]:
    """Yield the containers of live pods that are missing from `running`, except those that have ended for good."""
    seen = {each.name for each in running}
    # A runtime of which one container is seen hides none.
    visible = {
        _runtime_of(pod)
        for pod in pods
        if any(container_name(pod, each["name"], ours(pod)) in seen for each in containers_of(pod))
    }
    for pod in (pod for pod in pods if not has_ended(pod) and not is_leaving(pod)):
        statuses = statuses_of(pod)
        for container in containers_of(pod):
            name = container_name(pod, container["name"], ours(pod))
            state = statuses.get(container["name"], {}).get("state", {})
            if name not in seen and not _is_done(pod, container, state):
                pinned = pins and asks_for_pinning(pod, container)
                hidden = "running" in state and _runtime_of(pod) not in visible
                yield Unexamined(name, _HIDDEN if hidden else _why_stopped(state), pinned, ours(pod), running=hidden)


def _runtime_of(pod: Object) -> tuple[str | None, str | None]:
    return pod["spec"].get("runtimeClassName"), annotations_of(pod).get("io.kubernetes.cri.untrusted-workload")


def _is_done(pod: Object, container: Object, state: Object) -> bool:
    policy = "OnFailure" if container in pod["spec"].get("initContainers", []) else pod["spec"].get("restartPolicy")
    if container in pod["spec"].get("ephemeralContainers", []):
        policy = "Never"
    policy = container.get("restartPolicy", policy)
    ended = state.get("terminated")
    return bool(ended and (policy == "Never" or (policy == "OnFailure" and not ended.get("exitCode"))))


def _why_stopped(state: Object) -> str:
    if "running" in state:
        return "it has just exited"  # The status follows a moment later.
    reason = next((detail.get("reason") for detail in state.values()), None)
    return f"it is not running ({reason})" if reason else "it is not running"
