"""Joins what the API server says of a node's pods with what its kernel and kubelet record say."""

import json
from collections.abc import Callable, Iterator

from support.cluster.kinds import Object, annotations_of, name_of
from support.cluster.pods import containers_of, statuses_of
from support.cpu.allocation import Tenant
from support.cpu.cpulist import Cpus, parse_list
from support.node.cgroups import grant_of
from support.node.files import NodeFiles
from support.quantities import millis

Assignments = dict[str, dict[str, Cpus]]  # pod -> container -> CPUs


def assignments_in(files: NodeFiles, kubelet_root: str) -> Assignments:
    """The kubelet's own record of the CPUs that it has pinned."""
    state = json.loads(files.get(f"{kubelet_root}/cpu_manager_state") or "{}")
    return {
        pod: {container: parse_list(cpus) for container, cpus in containers.items()}
        for pod, containers in (state.get("entries") or {}).items()
    }


def kubelet_uid(pod: Object) -> str:
    """The kubelet knows a static pod by a hash, not by the id of its mirror."""
    return annotations_of(pod).get("kubernetes.io/config.mirror") or str(pod["metadata"]["uid"])


def asks_for_pinning(pod: Object, container: Object) -> bool:
    request = millis(container.get("resources", {}).get("requests", {}).get("cpu", 0))
    guaranteed = pod["status"].get("qosClass") == "Guaranteed" and not pod["spec"].get("resources")
    return guaranteed and request > 0 and request % 1000 == 0


def tenant_name(pod: Object, container: str, ours: bool) -> str:
    return f"{name_of(pod)}/{container}" if ours else f"{pod['metadata']['namespace']}/{name_of(pod)}/{container}"


def tenants_of(
    pods: list[Object],
    files: NodeFiles,
    assignments: Assignments,
    static: bool,
    ours: Callable[[Object], bool],
) -> Iterator[Tenant]:
    for pod in pods:
        statuses = statuses_of(pod)
        for container in containers_of(pod):
            container_id = statuses.get(container["name"], {}).get("containerID", "").rpartition("/")[2]
            if container_id and (grant := grant_of(files, container_id)):
                yield Tenant(
                    tenant_name(pod, container["name"], ours(pod)),
                    grant,
                    pinned=static and asks_for_pinning(pod, container),
                    ours=ours(pod),
                    recorded=assignments.get(kubelet_uid(pod), {}).get(container["name"]),
                )
