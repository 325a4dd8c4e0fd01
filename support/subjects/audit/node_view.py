"""Turns a reading into the picture of a node that `nodespec show` prints."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from support.checks.locality import home_of, pages_of
from support.cluster.pods import pod_title
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, union
from support.cpu.drawing import cpu_map
from support.errors import NotCaptured
from support.kube.nodes import versions_of
from support.node.grants import cpuset_of, grant_of
from support.node.pages import elsewhere
from support.node.parts import Part
from support.node.reading import Reading
from support.node.sysfs_topology import offline_cpus_of
from support.node.waits import waits_of
from support.report import view
from support.subjects.audit.diagnosis import diagnose
from support.subjects.audit.time_view import interrupts_on, threads_on, uses_of, waits_view

T = TypeVar("T")
# PCI base classes. Bridges and the chipset's own devices are left out.
DEVICE_KINDS = {0x01: "storage", 0x02: "network", 0x03: "display", 0x0B: "co-processor", 0x12: "accelerator"}


def view_of(node: Reading, judged: bool = True) -> view.NodeView:
    """Return the node's picture, with the audit's findings if `judged`."""
    asked = [each for each in node.containers if each.pod_uid == node.only_pod]
    scope = (node.watched or union(each.cgroup.cpus for each in asked)) if node.only_pod else node.topology.online
    shown = asked if node.only_pod else [each for each in node.containers if each.pinned or _was_throttled(node, each)]
    lacking = [part.value for part in Part if part in node.files.lacks]

    def captured(read: Callable[[], Iterable[T]]) -> list[T]:
        try:
            return list(read())
        except NotCaptured as lack:
            lacking.append(lack.what)
            return []

    if not node.files.lacks.isdisjoint({Part.CGROUPS, Part.PINNED}):
        shown = []  # Only their CPUs are known, which the map shows.
    picture = view.NodeView(
        name=node.node,
        pod=pod_title(node.pods_by_uid[node.only_pod]) if node.only_pod else None,
        versions=versions_of(node.node_object),
        kubelet=node.settings.summary(),
        kernel_arguments=captured(lambda: map(str, node.hardware.kernel_arguments)),
        cpus=sorted(_cpus(node), key=lambda cpu: cpu.number),
        offline_cpus=sorted(offline_cpus_of(node.files)),
        cpu_map=cpu_map(node),
        numa_nodes=captured(lambda: _numa_nodes(node)),
        devices=[
            view.DeviceView(address=each.address, kind=kind, id=each.id, driver=each.driver, numa_node=each.numa_node)
            for each in captured(lambda: node.hardware.devices)
            if (kind := DEVICE_KINDS.get(each.base_class))
        ],
        containers=[_container(node, each) for each in shown],
        may_run=captured(lambda: _visitors(node, scope)),
        sample_seconds=round(node.sample.seconds, 2) if node.sample else None,
        traced=node.trace is not None,
        threads=threads_on(node, scope),
        interrupts=captured(lambda: interrupts_on(node, scope)),
    )
    if judged:
        picture.findings, picture.notes, picture.unread = diagnose(node)
    picture.unread = _in_one_line(lacking, picture.unread)
    return picture


def _in_one_line(lacking: list[str], unread: list[str]) -> list[str]:
    """Return what could not be read, with all that a bundle lacks together at the start."""
    start = str(NotCaptured(""))
    lacking = lacking + [each.removeprefix(start) for each in unread if each.startswith(start)]
    others = [each for each in unread if not each.startswith(start)]
    return [start + "; ".join(dict.fromkeys(lacking)), *others] if lacking else others


def _was_throttled(node: Reading, container: RunningContainer) -> bool:
    waits = waits_of(node, container) if node.sample and container.cgroup.throttled_periods else None
    return bool(waits and waits.throttled_periods)


def _cpus(node: Reading) -> Iterator[view.CpuView]:
    l3 = {cpu: min(cache) for cache in node.topology.l3_caches for cpu in cache}
    for core in node.topology.cores:
        for cpu in core.cpus:
            busy = node.sample.busy(cpu) if node.sample else None
            yield view.CpuView(
                number=cpu,
                core=min(core.cpus),
                l3=l3.get(cpu, 0),
                socket=core.socket,
                numa_node=core.numa_node,
                busy=None if busy is None else round(busy, 3),
                time=uses_of(node, cpu),
            )


def _numa_nodes(node: Reading) -> Iterator[view.NumaView]:
    for number, memory in node.hardware.memory.items():
        pools = {pool.resource: view.HugePagesView(total=pool.total, free=pool.free) for pool in memory.huge_pages}
        yield view.NumaView(number=number, memory=memory.total, free=memory.free, huge_pages=pools)


def _container(node: Reading, container: RunningContainer) -> view.ContainerView:
    cgroup, pages = container.cgroup, None if Part.KUBELET in node.files.lacks else pages_of(node, container).resident
    quotas = [each.share for each in (cgroup.quota, cgroup.pod_quota) if each]
    return view.ContainerView(
        name=container.name,
        pinned=container.pinned,
        pinned_by=grant_of(container).pinner.name if container.pinned else None,
        cpus=sorted(cgroup.cpus),
        shared_cpus=sorted(cpuset_of(container) - cgroup.cpus),
        memory_nodes=sorted(cgroup.memory_nodes),
        remote_pages=round(elsewhere(pages, home_of(node, container)) / pages.total(), 3)
        if pages and pages.total()
        else None,
        quota=min(quotas, default=None),
        throttled_periods=cgroup.throttled_periods,
        devices=[f"{each.resource} {each.id}" for each in node.devices_of(container)],
        waited=waits_view(node, container) if node.sample else None,
    )


def _visitors(node: Reading, scope: Cpus) -> list[view.Visitors]:
    """Return who may run where, with those that reach a pinned CPU first. The pinned containers are left out."""
    pinned = {each.name for each in node.containers if each.pinned}
    groups: dict[tuple[str, Cpus], dict[str, None]] = defaultdict(dict)
    for owner, threads in () if Part.PROCESSES in node.files.lacks else node.threads_by_owner.items():
        if owner.kind == "kernel":
            for thread in (each for each in threads if len(each.affinity) > 1 and not each.has_fixed_affinity):
                groups["kernel", thread.affinity & scope][thread.name] = None
        elif owner.name not in pinned and (
            owner.kind == "stray" or owner.pod_uid not in (*node.own_pods, node.only_pod)
        ):
            reach = union({thread.affinity for thread in threads})
            groups[owner.kind, reach & scope][owner.name.removeprefix("the sandbox of ")] = None
    for each in node.interrupts:
        groups["interrupt", each.effective & scope][f"{each.id} {each.name}"] = None
    ordered = sorted(groups, key=lambda group: (group[1].isdisjoint(node.pinned), -len(group[1]), sorted(group[1])))
    return [
        view.Visitors.model_validate({"kind": kind, "cpus": sorted(cpus), "names": list(groups[kind, cpus])})
        for kind, cpus in ordered
        if cpus
    ]
