"""Joins what the API server says of a node's pods with what its kernel and the kubelet's checkpoint say."""

import json
from collections.abc import Callable, Iterable, Iterator

from support.cluster.kinds import Object, annotations_of, name_of
from support.cluster.pods import containers_of, has_ended, is_leaving, statuses_of
from support.cpu.allocation import RunningContainer, Unexamined
from support.cpu.cpulist import Cpus, parse_list
from support.node.cgroups import cgroup_state_of
from support.node.files import NodeFiles
from support.quantities import millis

Assignments = dict[str, dict[str, Cpus]]  # pod -> container -> CPUs


def checkpoint_in(files: NodeFiles, kubelet_root: str) -> Object:
    """Return the CPU manager's checkpoint, which is empty if the node has none."""
    checkpoint: Object = json.loads(files.get(f"{kubelet_root}/cpu_manager_state") or "{}")
    return checkpoint


def assignments_in(files: NodeFiles, kubelet_root: str) -> Assignments:
    """Return the CPUs pinned to each container of each pod, according to the kubelet's checkpoint."""
    state = checkpoint_in(files, kubelet_root)
    return {
        pod: {container: parse_list(cpus) for container, cpus in containers.items()}
        for pod, containers in (state.get("entries") or {}).items()
    }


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


def container_name(pod: Object, container: str, ours: bool) -> str:
    return f"{name_of(pod)}/{container}" if ours else f"{pod['metadata']['namespace']}/{name_of(pod)}/{container}"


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
    pods: list[Object], running: Iterable[RunningContainer], static: bool, ours: Callable[[Object], bool]
) -> Iterator[Unexamined]:
    """Yield the containers of live pods that are missing from `running`, except those that have ended for good."""
    seen = {each.name for each in running}
    for pod in (pod for pod in pods if not has_ended(pod) and not is_leaving(pod)):
        statuses = statuses_of(pod)
        for container in containers_of(pod):
            name = container_name(pod, container["name"], ours(pod))
            state = statuses.get(container["name"], {}).get("state", {})
            if name not in seen and not _is_done(pod, container, state):
                pinned = static and asks_for_pinning(pod, container)
                yield Unexamined(name, _why_unseen(state), pinned, ours(pod), running="running" in state)


def _is_done(pod: Object, container: Object, state: Object) -> bool:
    policy = "OnFailure" if container in pod["spec"].get("initContainers", []) else pod["spec"].get("restartPolicy")
    if container in pod["spec"].get("ephemeralContainers", []):
        policy = "Never"
    policy = container.get("restartPolicy", policy)
    ended = state.get("terminated")
    return bool(ended and (policy == "Never" or (policy == "OnFailure" and not ended.get("exitCode"))))


def _why_unseen(state: Object) -> str:
    if "running" in state:
        return "no process on the node is under its id, as in a sandbox such as Kata or gVisor"
    reason = next((detail.get("reason") for detail in state.values()), None)
    return f"it is not running ({reason})" if reason else "it is not running"
