"""Facts read from a Node object: readiness, taints, versions and hardware."""

from support.kube.kinds import Object, labels_of, true_condition
from support.quantities import quantity

# A node has it while its kubelet has a run's settings.
RECONFIGURED = {"key": "nodespec.test/reconfigured", "effect": "NoSchedule"}
# Added and removed by Kubernetes itself as a kubelet comes and goes.
LIFECYCLE_TAINTS = {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
# With one of these taints a kubelet starts no new pod, whatever that pod tolerates.
DISTRESS_TAINTS = {f"node.kubernetes.io/{name}" for name in ("disk-pressure", "pid-pressure", "out-of-service")}
HEALTHY = {
    "Ready": "True",
    "MemoryPressure": "False",
    "DiskPressure": "False",
    "PIDPressure": "False",
    "NetworkUnavailable": "False",
}


def ready_condition(node: Object) -> Object | None:
    return true_condition(node, "Ready")


def taints_of(node: Object) -> list[Object]:
    """Return the node's taints, except the not-ready and unreachable ones, and the one that a run's pods tolerate."""
    passing = {*LIFECYCLE_TAINTS, RECONFIGURED["key"]}
    return [taint for taint in node["spec"].get("taints") or [] if taint["key"] not in passing]


def taint_text(taint: Object) -> str:
    return f"{taint['key']}{'=' + taint['value'] if taint.get('value') else ''}:{taint['effect']}"


def has_workload_partitioning(node: Object) -> bool:
    """Return whether OpenShift keeps the reserved CPUs for its own pods, as shown by a resource on the node."""
    return "management.workload.openshift.io/cores" in node["status"].get("capacity", {})


def versions_of(node: Object) -> dict[str, str]:
    info = node["status"].get("nodeInfo", {})
    keys = {"kubelet": "kubeletVersion", "runtime": "containerRuntimeVersion", "kernel": "kernelVersion"}
    return {name: info.get(key, "") for name, key in (keys | {"os": "osImage"}).items()}


def identity_of(node: Object, boot: bool) -> list[str | None]:
    """Return what differs for another Node or machine of the same name, and with `boot` after a reboot too."""
    info = node["status"].get("nodeInfo", {})
    return [node["metadata"].get("uid"), *map(info.get, ["systemUUID", "machineID"] + ["bootID"] * boot)]


def hardware_of(node: Object) -> dict[str, str]:
    capacity = node["status"].get("capacity", {})
    found = {
        "instance type": labels_of(node).get("node.kubernetes.io/instance-type", ""),
        "architecture": node["status"].get("nodeInfo", {}).get("architecture", ""),
        "CPUs": capacity.get("cpu", ""),
        "memory": f"{round(quantity(capacity.get('memory', 0)) / 2**30)} GiB",
    }
    return {name: value for name, value in found.items() if value}


def kind_of_node(node: Object) -> str:
    """Return a description of the node's kubelet, runtime and hardware. Nodes with the same one count as alike."""
    versions, hardware = versions_of(node), hardware_of(node)
    parts = [f"kubelet {versions['kubelet']}", versions["runtime"], hardware.get("instance type")]
    parts += [f"{hardware.get('CPUs', 'no')} {hardware.get('architecture', '')} CPUs", hardware["memory"]]
    return ", ".join(filter(None, parts))


def with_conditions(text: str, node: Object) -> str:
    """Return the text, followed in brackets by the reason and message of each condition that is not healthy."""
    causes = (
        ": ".join(filter(None, (each.get("reason"), each.get("message"))))
        for each in node["status"].get("conditions", [])
        if each["status"] != HEALTHY.get(each["type"], each["status"])
    )
    said = "; ".join(filter(None, dict.fromkeys(causes)))
    return f"{text} ({said})" if said else text
