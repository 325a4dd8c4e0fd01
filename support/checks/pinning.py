"""Checks that a container which asks for whole CPUs has been pinned, and says why if it has not."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, cause, given_the_checkpoint
from support.cluster.pods import containers_of, is_leaving
from support.cpu.cpulist import counted, named
from support.kube.kinds import Object, statuses_of
from support.node.containers import allocated_millicpus, container_name, kubelet_uid
from support.node.reading import Reading
from support.quantities import quantity


def asking_for_whole_cpus(pod: Object) -> list[Object]:
    """Return the pod's running containers that have whole CPUs, and requests equal to their limits."""
    statuses = statuses_of(pod)
    return [
        container
        for container in ([] if is_leaving(pod) else containers_of(pod))
        if "running" in statuses.get(container["name"], {}).get("state", {})
        and _is_fixed(pod, container)
        and allocated_millicpus(pod, container) % 1000 == 0
    ]


def _is_fixed(pod: Object, container: Object) -> bool:
    resources = statuses_of(pod).get(container["name"], {}).get("resources") or container.get("resources", {})
    requests, limits = resources.get("requests", {}), resources.get("limits", {})
    return all(0 < quantity(limits.get(name, 0)) == quantity(requests.get(name, 0)) for name in ("cpu", "memory"))


def _candidates(node: Reading) -> dict[str, tuple[Object, Object]]:
    return {
        container_name(pod, container["name"], ours=False): (pod, container)
        for pod in node.pods
        if node.concerns(kubelet_uid(pod))
        for container in asking_for_whole_cpus(pod)
    }


def _unpinned(node: Reading) -> Iterator[Cause]:
    running = {each.name: each for each in node.containers}
    for name, (pod, container) in _candidates(node).items():
        if node.settings.policy == "static" and node.assignments.get(kubelet_uid(pod), {}).get(container["name"]):
            continue
        why, remedy = _why_not(node, pod)
        asked = counted(allocated_millicpus(pod, container) // 1000)
        has = f"shares {named(running[name].cgroup.cpus)}" if name in running else "has none to itself"
        yield cause(node, "not-pinned", name, [name], f"asks for {asked} and {has}, because {why}", remedy)


def _why_not(node: Reading, pod: Object) -> tuple[str, str]:
    spec, qos = pod["spec"], pod["status"].get("qosClass")
    if node.settings.policy != "static":
        return f"the CPU policy is {node.settings.policy}", "drain the node, and set cpuManagerPolicy to static"
    if spec.get("resources") or ("resources" in spec and qos != "Guaranteed"):
        return f"its pod has pod-level resources and is {qos}", "remove `resources` from the pod's spec, even if empty"
    siblings = [*spec.get("initContainers", []), *spec["containers"]]
    if loose := [each["name"] for each in siblings if not _is_fixed(pod, each)]:
        why = f"its pod is {qos}: the container {loose[0]} lacks CPU and memory limits that equal its requests"
        return why, "give every container of the pod such limits, the init and injected ones included"
    return f"the kubelet's checkpoint gives it none, though its pod is {qos}", "recreate the pod"


PINNED = Check(
    id="AUDIT-04",
    then="each container with whole CPUs and requests equal to its limits is pinned",
    expected="containers with whole CPUs and requests equal to limits that are pinned",
    kinds={"not-pinned": 10},
    observe=given_the_checkpoint(_unpinned),
    examines=_candidates,
    about="pods",
)
