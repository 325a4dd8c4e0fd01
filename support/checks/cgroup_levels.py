"""The cgroups of the audited containers and all above them, each with what is promised of its files."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from support.cluster.pods import is_leaving, pod_title
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, format_list, named, parse_list, union
from support.kube.kinds import Object, statuses_of
from support.kubelet import cgroup_values as values
from support.kubelet.cgroup_values import ANY, Promise, Promises
from support.kubelet.checkpoints import Block, CpuCheckpoint, MemoryCheckpoint, UnusableCheckpoint
from support.node import crio
from support.node.cgroup_tree import CGROUP_TREE, parent_of, upwards
from support.node.cgroups import CRIO_CHILD
from support.node.containers import kubelet_uid, spec_of
from support.node.grants import cpuset_of, grant_of, is_the_kubelets
from support.node.owners import Owner, pod_uid_in, scope_of
from support.node.reading import Reading
from support.node.sysfs_topology import memory_nodes_of

RESIZED = ("cpu.weight", "cpu.shares", "cpu.max", "cpu.cfs_quota_us", "memory.max", "memory.limit_in_bytes")


@dataclass
class Level:
    """One cgroup. `name` says whose it is."""

    path: str
    role: Literal["container", "sandbox", "pod", "above"]
    name: str
    promises: Promises
    containers: list[RunningContainer] = field(default_factory=list)  # Those in it or below it.


def is_misplaced(node: Reading, container: RunningContainer) -> bool:
    """Return whether the container's cgroup is not directly in its pod's, or that is not in its QoS class's."""
    pod = parent_of(node.cgroup_of(container))
    qos = node.pods_by_uid[container.pod_uid]["status"].get("qosClass", "").lower()
    above = parent_of(pod).rpartition("/")[2].removesuffix(".slice")
    in_class = not qos or above.endswith("kubepods" if qos == "guaranteed" else qos)
    return pod_uid_in(f"/{pod.rpartition('/')[2]}") != container.pod_uid or not in_class


def levels_of(node: Reading) -> list[Level]:
    """Return the levels, each before those below it."""
    found: dict[str, Level] = {}
    sizes = [name for name in node.node_object["status"]["capacity"] if name.startswith("hugepages-")]
    cpusets, limited = _Cpusets(node), {each: _limits_containers(node, each) for each in sizes}
    for container in (each for each in node.examined if not is_misplaced(node, each)):
        pod, (own, of_pod, *above) = node.pods_by_uid[container.pod_uid], upwards(node.cgroup_of(container))
        for path in (each for each in reversed(above) if each not in found):
            found[path] = _above(node, path)
        if of_pod not in found:
            found[of_pod] = Level(of_pod, "pod", f"the pod {pod_title(pod)}", _of_pod(node, pod, sizes))
            found |= {each.path: each for each in _sandboxes(node, pod)}
        resources, grant = _accepted(pod, spec_of(pod, container)), grant_of(container)
        promises = values.of_container(
            node.settings, resources, pod["spec"].get("resources", {}), is_the_kubelets(container), limited
        )
        if grant.millicpus:
            promises |= values.weight(grant.pinner.record, grant.millicpus)
        if grant.milli_limit:
            promises |= values.quota(grant.pinner.record, node.settings.quota_period, grant.milli_limit)
        promises = _with_crios_quota(node, promises, [container])
        found[own] = Level(own, "container", container.name, _unless_resizing(pod, promises) | cpusets.of(container))
        for path in (own, of_pod, *above):
            found[path].containers.append(container)
    reserving = _limited_reservations(node, sizes)
    for level in found.values():
        for name in reserving.get(level.role, ()):
            level.promises = level.promises | {name: level.promises[name.replace(".rsvd", "")]}
        if level.role == "pod":
            level.promises = _with_crios_quota(node, level.promises, level.containers)
        if level.role != "container":
            level.promises = level.promises | cpusets.around(level.containers)
    return list(found.values())


def _with_crios_quota(node: Reading, promises: Promises, containers: list[RunningContainer]) -> Promises:
    """Accept a higher quota too, or none, where a pod's annotations have CRI-O add shared CPUs to it or lift it."""
    asked = {key for each in containers if each.pinned for key in crio.asked(node.pods_by_uid[each.pod_uid], each)}
    if asked.isdisjoint((crio.QUOTA, crio.SHARED)):
        return promises
    least = sum(each.millicpus or 0 for each in containers) * node.settings.quota_period // 1000
    higher = values.between("", 0, least if crio.SHARED in asked else math.inf, math.inf).accepts

    def widened(promise: Promise) -> Promise:
        return replace(promise, accepts=lambda text: promise.accepts(text) or higher(text))

    return promises | {name: widened(promises[name]) for name in ("cpu.max", "cpu.cfs_quota_us")}


def partitions_of(node: Reading, container: RunningContainer) -> set[str | None]:
    """Return the kinds of cpuset partition that the container's cgroup and the runtime's below it are."""
    tree, scope = CGROUP_TREE.of(node.files), node.cgroup_of(container)
    paths = (scope + inner + child for inner in ("", "/container") for child in ("", CRIO_CHILD))
    return {tree.settings.get(path, {}).get("cpuset.cpus.partition") for path in paths}


def _limits_containers(node: Reading, resource: str) -> bool:
    """Return whether most containers have a limit on these huge pages. By default containerd leaves that to the pod."""
    tree, name = CGROUP_TREE.of(node.files), values.huge_size(resource)
    cgroups = [tree.settings.get(node.cgroup_of(each), {}) for each in node.containers]
    return _are_limited([files.get(f"{name}.max") or files.get(f"{name}.limit_in_bytes", "") for files in cgroups])


def _limited_reservations(node: Reading, sizes: list[str]) -> dict[str, list[str]]:
    """Return, by role, the limits on reserving huge pages that most cgroups have. Older software sets none."""
    tree, scopes = CGROUP_TREE.of(node.files), {node.cgroup_of(each) for each in node.containers}
    names = [f"{values.huge_size(each)}.rsvd.{limit}" for each in sizes for limit in ("max", "limit_in_bytes")]
    return {
        role: [name for name in names if _are_limited([tree.settings.get(path, {}).get(name, "") for path in paths])]
        for role, paths in (("container", scopes), ("pod", set(map(parent_of, scopes))))
    }


def _are_limited(limits: list[str]) -> bool:
    return sum(values.amount_in(each) < math.inf for each in limits) >= max(0.75 * len(limits), 3)


def _accepted(pod: Object, container: Object) -> Object:
    """Return the resources that the kubelet has accepted. The status's own are read back from the runtime."""
    asked, status = container.get("resources", {}), statuses_of(pod).get(container["name"], {})
    conditions = {each["type"] for each in pod["status"].get("conditions", [])}
    if "PodResizePending" not in conditions and not pod["status"].get("resize"):
        return dict(asked)
    return {side: asked.get(side, {}) | status.get("resources", {}).get(side, {}) for side in ("requests", "limits")}


def is_resizing(pod: Object) -> bool:
    """Return whether the kubelet is changing the pod's resources, or has yet to answer a request to."""
    status = pod["status"]
    conditions = {each["type"] for each in status.get("conditions", [])}
    if "PodResizeInProgress" in conditions or status.get("resize") in ("Proposed", "InProgress"):
        return True
    unseen = status.get("observedGeneration", math.inf) < pod["metadata"].get("generation", 0)
    return bool(unseen and not is_leaving(pod))


def _unless_resizing(pod: Object, promises: Promises) -> Promises:
    return promises | dict.fromkeys(RESIZED, ANY) if is_resizing(pod) else promises


def _accepted_spec(pod: Object) -> Object:
    lists = (name for name in ("initContainers", "containers") if name in pod["spec"])
    accepted = {name: [each | {"resources": _accepted(pod, each)} for each in pod["spec"][name]] for name in lists}
    return dict(pod["spec"]) | accepted


def _with_pinned(node: Reading) -> set[str]:
    return {each.pod_uid for each in node.containers if is_the_kubelets(each)}


def _of_pod(node: Reading, pod: Object, sizes: list[str]) -> Promises:
    uid, qos = kubelet_uid(pod), pod["status"].get("qosClass", "")
    pinned = bool(node.assignments.get(uid)) or uid in node.derived(_with_pinned)
    return _unless_resizing(pod, values.of_pod(node.settings, _accepted_spec(pod), qos, pinned, sizes))


def _sandboxes(node: Reading, pod: Object) -> Iterator[Level]:
    """Yield the sandbox's level. That of another runtime class may hold a whole virtual machine."""
    owner = Owner("sandbox", f"the sandbox of {pod_title(pod)}", kubelet_uid(pod))
    cgroups = {scope_of(node.threads.cgroups[each.pid]) for each in node.threads_by_owner.get(owner, [])}
    for path in () if pod["spec"].get("runtimeClassName") else cgroups:
        if "conmon" not in path:
            yield Level(path, "sandbox", owner.name, values.of_sandbox())


def _above(node: Reading, path: str) -> Level:
    name, settings = path.rpartition("/")[2].removesuffix(".slice"), node.settings
    if name.endswith("besteffort"):
        return Level(path, "above", "all best-effort pods", values.of_qos_class(settings, node.node_object, None))
    if name.endswith("burstable"):
        running = {each.pod_uid for each in node.containers}
        pods = (pod for uid, pod in node.pods_by_uid.items() if uid in running and not is_leaving(pod))
        specs = (_accepted_spec(pod) for pod in pods if pod["status"].get("qosClass") == "Burstable")
        requested = sum(values.pod_amount(spec, "requests", "cpu") for spec in specs)
        return Level(path, "above", "all burstable pods", values.of_qos_class(settings, node.node_object, requested))
    if name.endswith("kubepods"):
        pids = min(int(node.files.get(f"/proc/sys/kernel/{each}") or 0) for each in ("pid_max", "threads-max"))
        return Level(path, "above", "all pods", values.of_all_pods(settings, node.node_object, pids))
    return Level(path, "above", f"what is in {path}", values.above_all_pods(node.node_object))


_members = cache(parse_list)


def _cpuset(source: str, least: Cpus, most: Cpus, whole: Cpus, value: Cpus | None = None) -> Promise:
    """Return the promise of a list between two sets. An empty one stands for the `whole`."""

    def accepts(text: str) -> bool:
        return least <= (_members(text) or whole) & whole <= most

    return Promise(format_list(most if value is None else value), source, accepts)


def memory_blocks(node: Reading) -> dict[str, dict[str, list[Block]]]:
    """Return the memory manager's blocks by pod and container. An unusable checkpoint has none."""
    try:
        return checkpoint.entries if (checkpoint := MemoryCheckpoint.read(node.files, node.kubelet_root)) else {}
    except UnusableCheckpoint:
        return {}


class _Cpusets:
    """The CPUs and memory nodes that the kubelet's managers, or another pinner, give to each container."""

    def __init__(self, node: Reading) -> None:
        self._node, self._online, self._memory = node, node.topology.online, memory_nodes_of(node.files)
        self._static = node.settings.policy == "static" and not node.checkpoint_flaw
        checkpoint = CpuCheckpoint.read(node.files, node.kubelet_root) if self._static else None
        self._pool = (checkpoint.default_cpu_set if checkpoint else self._online) & self._online
        self._settled = pool_has_settled(node)
        self._blocks = memory_blocks(node)
        self._needed: dict[str, tuple[Cpus, Cpus]] = {}

    def of(self, container: RunningContainer) -> Promises:
        node, (uid, name) = self._node, container.checkpoint_key
        pod, online, cpus = node.pods_by_uid[uid], self._online, Cpus()
        is_ephemeral = spec_of(pod, container) in pod["spec"].get("ephemeralContainers", [])
        grant = grant_of(container)
        if grant.cpuset and not node.checkpoint_flaw:
            cpus = grant.cpuset & online
            promise = _cpuset(grant.pinner.record, cpus, cpus, online)
        elif not self._static or is_ephemeral:
            promise = ANY if container.pinned and not node.checkpoint_flaw else self._enough(container)
        elif container.pinned:
            cpus = cpuset_of(container) & online
            promise = _cpuset(grant.pinner.record, cpus, cpus, online)
        else:
            cpus, most = (self._pool, self._pool) if self._settled else (self._pool & node.reserved, online)
            promise = _cpuset("the shared pool", cpus, most, online, self._pool)
        found = {"cpuset.cpus": promise, "cpuset.mems": ANY}
        blocks = self._blocks.get(uid, {}).get(name, [])
        nodes = Cpus(each for block in blocks for each in block.numa_affinity) & self._memory
        if grant.memory_nodes and not nodes:
            nodes = grant.memory_nodes & self._memory
            found["cpuset.mems"] = _cpuset(grant.pinner.record, nodes, nodes, self._memory)
        elif nodes:
            found["cpuset.mems"] = _cpuset("the memory manager's checkpoint", nodes, nodes, self._memory)
        elif self._static and (
            node.settings.memory_policy != "Static" or pod["status"].get("qosClass") != "Guaranteed"
        ):
            nodes = self._memory
            found["cpuset.mems"] = _cpuset("having no memory of its own", nodes, nodes, nodes)
        self._needed[container.name] = cpus, nodes
        return found

    def _enough(self, container: RunningContainer) -> Promise:
        """Return the promise of as many CPUs as it requests, where the kubelet does not choose them."""
        count = min(-(-(container.millicpus or 0) // 1000), len(self._online))
        source = f"its CPU request of {container.millicpus}m"
        value = format_list(self._pool - self._node.pinned)
        return Promise(value, source, lambda text: len(_members(text) or self._online) >= count)

    def around(self, containers: list[RunningContainer]) -> Promises:
        """Return the promises of a level that must leave room for these containers."""
        cpus, nodes = (union({self._needed[each.name][index] for each in containers}) for index in (0, 1))
        return {
            "cpuset.cpus": _cpuset(f"the room for {named(cpus)} below it", cpus, self._online, self._online),
            "cpuset.mems": _cpuset("the room for the memory below it", nodes, self._memory, self._memory),
        }


def pool_has_settled(node: Reading) -> bool:
    """Return whether the kubelet has had the time to give every shared container the pool as it is now."""
    changed = node.files.get("checkpoint-time")
    return not changed or node.threads.booted + node.threads.uptime - int(changed) >= node.settling_seconds
