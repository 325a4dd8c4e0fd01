"""Checks that a container which asks for whole CPUs has been pinned, and says why if it has not."""

from collections.abc import Iterator

from support.checks.base import Check, Gap, Note, Observation, cause, given_the_checkpoint
from support.cluster.pods import containers_of, is_leaving
from support.cpu.cpulist import counted, named
from support.kube.kinds import Object, statuses_of
from support.node.containers import allocated_millicpus, container_name, has_whole_cpus, is_fixed, kubelet_uid
from support.node.grants import Grant, grant_of
from support.node.pinners import running_plugin
from support.node.reading import Reading

POD_LEVEL_GATE = "PodLevelResourceManagers"


def asking_for_whole_cpus(pod: Object) -> list[Object]:
    """Return the pod's running containers that have whole CPUs, and requests equal to their limits."""
    statuses = statuses_of(pod)
    return [
        container
        for container in ([] if is_leaving(pod) else containers_of(pod))
        if "running" in statuses.get(container["name"], {}).get("state", {}) and has_whole_cpus(pod, container)
    ]


def _candidates(node: Reading) -> dict[str, tuple[Object, Object]]:
    return {
        container_name(pod, container["name"], ours=False): (pod, container)
        for pod in node.pods
        if node.concerns(kubelet_uid(pod))
        for container in asking_for_whole_cpus(pod)
    }


def _meant_to_be_pinned(node: Reading) -> list[str]:
    sharing = {each.name for each in node.containers if not each.pinned and grant_of(each).wants_to_share}
    return [name for name in _candidates(node) if name not in sharing]


def _unpinned(node: Reading) -> Iterator[Observation]:
    running = {each.name: each for each in node.containers}
    for name, (pod, container) in _candidates(node).items():
        grant = grant_of(running[name]) if name in running else Grant()
        if node.settings.policy == "static" and node.assignments.get(kubelet_uid(pod), {}).get(container["name"]):
            continue
        if name not in running and running_plugin(node.files):
            yield Gap(f"{name} has no process on the node, so it is not known whether it is pinned")
        elif grant.own and grant.doubt:
            yield Gap(f"{name} has {named(grant.own)} to itself, but {grant.doubt}")
        elif grant.wants_to_share and not grant.own:
            yield Note(f"{name} shares its CPUs, as its annotations or its namespace ask of {grant.pinner.name}")
        elif not grant.own:
            why, remedy = _why_not(node, pod)
            asked = counted(allocated_millicpus(pod, container) // 1000)
            has = f"shares {named(running[name].cgroup.cpus)}" if name in running else "has none to itself"
            evidence = f"asks for {asked} and {has}, because {grant.why_shared or why}"
            yield cause(node, "not-pinned", name, [name], evidence, remedy)


def _why_not(node: Reading, pod: Object) -> tuple[str, str]:
    spec, qos = pod["spec"], pod["status"].get("qosClass")
    if node.settings.policy != "static":
        remedy = "drain the node, and set cpuManagerPolicy to static"
        if any(each.pinned for each in node.containers):
            remedy = "have it pinned by the program that pins the node's other containers"
        return f"the CPU policy is {node.settings.policy}", remedy
    if spec.get("resources") and node.settings.gate(POD_LEVEL_GATE):
        remedy = "give the pod's own `resources` whole CPUs, and limits that equal their requests"
        return f"the kubelet's checkpoint gives it none, and its pod is {qos} by its pod-level resources", remedy
    if spec.get("resources") or ("resources" in spec and qos != "Guaranteed"):
        return f"its pod has pod-level resources and is {qos}", "remove `resources` from the pod's spec, even if empty"
    siblings = [*spec.get("initContainers", []), *spec["containers"]]
    if loose := [each["name"] for each in siblings if not is_fixed(pod, each)]:
        why = f"its pod is {qos}: the container {loose[0]} lacks CPU and memory limits that equal its requests"
        return why, "give every container of the pod such limits, the init and injected ones included"
    return f"the kubelet's checkpoint gives it none, though its pod is {qos}", "recreate the pod"


PINNED = Check(
    id="AUDIT-04",
    then="each container with whole CPUs and requests equal to its limits is pinned",
    expected="containers with whole CPUs and requests equal to limits that are pinned",
    kinds={"not-pinned": 10},
    observe=given_the_checkpoint(_unpinned),
    examines=_meant_to_be_pinned,
    about="pods",
)
