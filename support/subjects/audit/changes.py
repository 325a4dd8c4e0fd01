"""What has changed on a node between two readings. What either bundle lacks is not compared."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from support.checks.packet_steering import RPS_MASKS
from support.cpu.cpulist import Cpus, format_list, union
from support.errors import NotCaptured
from support.kube.kinds import labels_of
from support.kube.nodes import versions_of
from support.node.partial_map import PartialMap
from support.node.parts import Part
from support.node.reading import Reading
from support.node.sysfs_topology import offline_cpus_of
from support.report.differences import Difference
from support.report.grouping import natural
from support.report.text import size
from support.report.view import CauseView
from support.subjects.audit.diagnosis import diagnose

Values = Mapping[str, str]  # With a PartialMap, only the names on both sides are compared.


@dataclass
class Changes:
    """Of one node."""

    differences: list[Difference] = field(default_factory=list)
    uncompared: list[str] = field(default_factory=list)  # Each topic, with the reason.
    new: list[CauseView] = field(default_factory=list)
    gone: list[CauseView] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # What could be judged then, and cannot now.


def changes_between(old: Reading, new: Reading) -> Changes:
    found = Changes()
    for topic, values_of in _TOPICS.items():
        try:
            found.differences += _differences(topic, values_of(old), values_of(new))
        except NotCaptured as lack:
            found.uncompared.append(f"{topic}: a bundle lacks {lack.what}")
    (before, _, unread_before), (now, _, unread) = diagnose(old), diagnose(new)
    found.unread = [each for each in unread if each not in unread_before]
    found.new = _except(now, before)
    found.gone = [] if found.unread else _except(before, now)
    return found


def _except(these: list[CauseView], those: list[CauseView]) -> list[CauseView]:
    known = {(each.kind, each.offender) for each in those}
    return [each for each in these if (each.kind, each.offender) not in known]


def _differences(topic: str, old: Values, new: Values) -> Iterator[Difference]:
    is_partial = isinstance(old, PartialMap) or isinstance(new, PartialMap)
    for name in sorted(old.keys() & new.keys() if is_partial else old.keys() | new.keys(), key=natural):
        if old.get(name) != new.get(name):
            yield Difference(topic, name, old.get(name), new.get(name))


def _versions(node: Reading) -> Values:
    return PartialMap({name: text for name, text in versions_of(node.node_object).items() if text}, "{}")


def _kubelet(node: Reading) -> Values:
    def flattened(value: Any, path: str) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, each in value.items():
                yield from flattened(each, f"{path}.{key}".lstrip("."))
        elif value not in (None, ""):  # A secret's number means nothing in another capture.
            text = str(value) if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
            yield path, re.sub(r"\(redacted \d+\)", "(redacted)", text)

    node.files.require(Part.KUBELET)
    found = dict(flattened(node.settings.config, ""))
    return PartialMap(found, "{}") if Part.CONFIGZ in node.files.lacks else found  # A file leaves out the defaults.


def _kernel_arguments(node: Reading) -> Values:
    found = defaultdict(list)
    for word in map(str, node.hardware.kernel_arguments):
        found[word.partition("=")[0]].append(word.partition("=")[2])
    return {name: " ".join(values) for name, values in found.items()}


def _processors(node: Reading) -> Values:
    node.files.require(Part.NUMA)
    return node.topology.summary() | {"offline CPUs": format_list(offline_cpus_of(node.files)) or "none"}


def _memory(node: Reading) -> Values:
    node.files.require(Part.HUGE_PAGES)
    found = {}
    for number, memory in node.hardware.memory.items():
        found[f"memory of NUMA node {number}"] = size(memory.total)
        found |= {f"{pool.resource} of NUMA node {number}": str(pool.total) for pool in memory.huge_pages}
    return found


def _devices(node: Reading) -> Values:
    def told(numa_node: int | None) -> str:
        return "" if numa_node is None else f" on NUMA node {numa_node}"

    return {it.address: f"{it.id} with {it.driver or 'no driver'}{told(it.numa_node)}" for it in node.hardware.devices}


def _labels(node: Reading) -> Values:
    node.files.require(Part.NODE)
    return labels_of(node.node_object)


def _pinned(node: Reading) -> Values:
    node.files.require(Part.ASSIGNMENTS)
    found = {} if Part.PINNED in node.files.lacks else {it.name: format_list(it.cgroup.cpus) for it in node.victims}
    if any(each.pod_uid in each.name.split("/")[1:2] for each in node.victims):
        raise NotCaptured("the names of their pods")
    return found


def _interrupts(node: Reading) -> Values:
    """By name, since the numbers change at a boot."""
    found: dict[str, Cpus] = defaultdict(Cpus)
    for each in (each for each in node.interrupts if each.of_a_device and each.allowed):
        found[each.name] |= each.allowed or Cpus()
    return PartialMap({name: format_list(cpus) for name, cpus in found.items()}, "{}")


def _steering(node: Reading) -> Values:
    masks = RPS_MASKS.of(node.files).items()
    return PartialMap({name: format_list(union(queues.values())) or "none" for name, queues in masks}, "{}")


def _units(node: Reading) -> Values:
    node.files.require(Part.THREADS)
    owned = ((owner.name, threads) for owner, threads in node.threads_by_owner.items() if owner.kind == "host")
    return PartialMap({name: format_list(union({it.affinity for it in threads})) for name, threads in owned}, "{}")


_TOPICS: dict[str, Callable[[Reading], Values]] = {
    "Versions": _versions,
    "Kubelet settings": _kubelet,
    "Kernel arguments": _kernel_arguments,
    "Processors": _processors,
    "Memory": _memory,
    "PCI devices": _devices,
    "Labels": _labels,
    "CPUs of pinned containers": _pinned,
    "CPUs of interrupts": _interrupts,
    "CPUs of RPS masks": _steering,
    "CPUs of the host's units": _units,
}
