"""Matchers that hold the pod-resources API's answers against the kernel."""

from collections.abc import Iterator
from dataclasses import dataclass

from support.cpu.allocation import NodeSnapshot
from support.cpu.cpulist import Cpus, format_list, named
from support.kube.kinds import name_of
from support.matchers.base import Expectation, Finding
from support.subjects.devices.holdings import NodeDevices
from support.subjects.devices.pod_resources import Allocatable, ListedContainer, ListedDevices, ListedMemory, Listing
from support.workloads.containers import Container, Workloads

Blocks = set[tuple[str, int, frozenset[int]]]  # Each with its resource, its bytes and its NUMA nodes.
Placed = set[tuple[str, str, frozenset[int]]]  # Each device with its resource, its id and its NUMA nodes.


@dataclass(frozen=True)
class Holdings:
    """What a container holds, or what a node can give."""

    cpus: Cpus
    memory: Blocks
    devices: Placed

    @classmethod
    def listed(cls, cpus: list[int], memory: list[ListedMemory], devices: list[ListedDevices]) -> "Holdings":
        blocks = {(each.resource, int(each.size), each.where.numbers) for each in memory if each.size}
        return cls(Cpus(cpus), blocks, {(each.resource, it, each.where.numbers) for each in devices for it in each.ids})

    def differences(self, true: "Holdings") -> Iterator[str]:
        if self.cpus != true.cpus:
            yield f"{named(self.cpus)}, not {named(true.cpus)}"
        for said, found in ((_text(self.memory), _text(true.memory)), (_text(self.devices), _text(true.devices))):
            if said != found:
                yield f"{said}, not {found}"


def _text(items: Blocks | Placed) -> str:
    return (
        " and ".join(sorted(f"{name} {it} on NUMA node {format_list(nodes)}" for name, it, nodes in items)) or "nothing"
    )


def placed(devices: NodeDevices, ids: dict[str, frozenset[str]]) -> Placed:
    return {(name, it, frozenset({devices.numa_node_of(it)})) for name, some in ids.items() for it in some}


def held_by(workloads: Workloads, container: Container, devices: NodeDevices) -> Holdings:
    running, request = workloads.allocation(container).container, container.request
    amounts = {"memory": request.memory} | request.huge_pages
    booked = (
        workloads.target.kubelet.settings.memory_policy == "Static" and container.workload.request.qos == "guaranteed"
    )
    blocks = {(name, amount, running.cgroup.memory_nodes) for name, amount in amounts.items() if booked}
    return Holdings(
        running.cgroup.cpus if running.pinned else Cpus(), blocks, placed(devices, devices.held_by(running))
    )


def lists(method: str, container: Container, true: Holdings) -> Expectation[Listing]:
    pod = container.workload.pod

    def entries(found: Listing) -> list[ListedContainer]:
        own = (
            each for each in found.pods if (each.namespace, each.name) == (pod["metadata"]["namespace"], name_of(pod))
        )
        return [each for one in own for each in one.containers if each.name == container.request.name]

    def complaints(found: Listing) -> Iterator[Finding]:
        if len(entries(found)) != 1:
            yield Finding("not-listed", f"it has {container.name} {len(entries(found))} times")
        for each in entries(found):
            for text in Holdings.listed(each.cpus, each.memory, each.devices).differences(true):
                yield Finding("wrongly-listed", f"for {container.name} it has {text}")

    return Expectation(
        f"an answer to {method} that the kernel bears out", complaints, examined=lambda _: [container.name]
    )


def gives_as_allocatable(node: str, true: Holdings) -> Expectation[Allocatable]:
    def complaints(found: Allocatable) -> Iterator[Finding]:
        for text in Holdings.listed(found.cpus, found.memory, found.devices).differences(true):
            yield Finding("wrongly-listed", f"it has {text}", node)

    expected = "an answer to GetAllocatableResources that the kernel bears out"
    return Expectation(expected, complaints, examined=lambda _: [node])


def accounts_for_each_cpu(snapshot: NodeSnapshot, pool: Cpus, of_inits: Cpus) -> Expectation[Listing]:
    """Match a listing that has every CPU which is neither reserved nor in the shared `pool`."""

    def complaints(found: Listing) -> Iterator[Finding]:
        listed = Cpus(cpu for pod in found.pods for each in pod.containers for cpu in each.cpus)
        missing = snapshot.topology.online - snapshot.reserved - pool - listed
        for kind, cpus in (("unlisted-init-cpus", missing & of_inits), ("unlisted-cpus", missing - of_inits)):
            if cpus:
                yield Finding(kind, f"nobody is listed with {named(cpus)}, which the shared pool lacks", snapshot.node)

    return Expectation("a holder for each CPU outside the shared pool", complaints, examined=lambda _: [snapshot.node])
