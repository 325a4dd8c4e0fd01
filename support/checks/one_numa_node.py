"""Checks that all of a container's resources come from one NUMA node, whatever the kubelet's policies promise."""

from collections.abc import Iterator

from support.checks.base import Check, Gap, Note, Observation, cause, victim_names
from support.checks.locality import (
    UNKNOWN_DEVICES,
    Home,
    remote_device,
    remote_memory,
    resources_of,
    unconfirmed_devices,
)
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import format_list
from support.node.reading import Reading

ALIGN = "set topologyManagerPolicy to single-numa-node, and recreate the pod"
BIND = "set memoryManagerPolicy to Static and topologyManagerPolicy to single-numa-node, and recreate the pod"


def _scattered(node: Reading) -> Iterator[Observation]:
    for victim in node.victims:
        home = node.topology.numa_nodes_of(victim.cgroup.cpus)
        if len(home) > 1:
            where = f"has its CPUs on NUMA node {format_list(home)}"
            yield cause(node, "wrong-numa-nodes", victim.name, [victim.name], where, ALIGN)
            continue
        yield from remote_memory(node, victim, home, BIND)
        if len(node.topology.numa_nodes) > 1:
            yield from _devices(node, victim, home)


def _devices(node: Reading, victim: RunningContainer, home: Home) -> Iterator[Observation]:
    resources, devices = resources_of(node, victim), node.devices_of(victim)
    asked = {name for name, amount in resources.get("limits", {}).items() if "/" in name and amount != "0"}
    if resources.get("claims"):
        yield Gap(f"{victim.name} has devices by a resource claim, whose NUMA nodes are not known")
    for name in sorted(asked - {each.resource for each in devices}):
        if node.kubelet_files.devices is None:
            yield UNKNOWN_DEVICES
        else:
            yield Note(f"no device plugin stands behind the {name} of {victim.name}")
    yield from unconfirmed_devices(node, victim)
    for device in devices:
        if device.numa_node is None:
            yield Gap(f"neither the kernel nor the plugin of {device.resource} says on which NUMA node {device.id} is")
        yield from remote_device(node, victim, home, device, ALIGN)


ON_ONE_NUMA_NODE = Check(
    id=None,
    expected="containers whose CPUs, memory, huge pages and devices are on one NUMA node",
    kinds={"wrong-numa-nodes": 100, "remote-memory": 100, "remote-device": 110},
    observe=_scattered,
    examines=victim_names,
)
