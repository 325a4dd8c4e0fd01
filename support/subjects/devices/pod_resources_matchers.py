"""Matchers that hold the pod-resources API's answers against the kernel."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from support.cpu.allocation import NodeSnapshot
from support.cpu.cpulist import Cpus, format_list, named
from support.engine.world import World
from support.kube.kinds import name_of
from support.matchers.base import Expectation, Finding
from support.report.text import some_names
from support.subjects.devices.holdings import NodeDevices
from support.subjects.devices.pod_resources import Allocatable, ListedContainer, ListedDevices, ListedMemory, Listing
from support.workloads.containers import Container, Workloads

Blocks = set[tuple[str, int, frozenset[int]]]  # Each with its resource, its bytes and its NUMA nodes.
Placed = set[tuple[str, str, frozenset[int]]]  # Each device with its resource, its id and its NUMA nodes.
NOWHERE = frozenset[int]()


@dataclass(frozen=True)
class Holdings:
    """What a container holds, or what a node can give."""

    cpus: Cpus
    memory: Blocks
    devices: Placed  # A true one has no NUMA node if the kernel cannot place it.
    unhinted: frozenset[tuple[str, str]] = frozenset()  # The devices to which their plugin may have given no NUMA node.

    @classmethod
    def listed(cls, cpus: list[int], memory: list[ListedMemory], devices: list[ListedDevices]) -> "Holdings":
        blocks = {(each.resource, int(each.size), each.where.numbers) for each in memory if each.size}
        return cls(Cpus(cpus), blocks, {(each.resource, it, each.where.numbers) for each in devices for it in each.ids})

    def differences(self, true: "Holdings") -> Iterator[str]:
        if self.cpus != true.cpus:
            yield f"{named(self.cpus)}, not {named(true.cpus)}"
        if self.memory != true.memory:
            yield f"{_text(self.memory)}, not {_text(true.memory)}"
        excused = self.not_comparable(true)
        said, found = ({(*it[:2], NOWHERE) if it[:2] in excused else it for it in one.devices} for one in (self, true))
        if said != found:
            yield f"{_text(said - found)}, not {_text(found - said)}"

    def not_comparable(self, true: "Holdings") -> set[tuple[str, str]]:
        """Return the devices of which only the id counts: the kernel cannot place them, or their plugin does not."""
        return _nowhere(true.devices) | (_nowhere(self.devices) & true.unhinted)


def _nowhere(devices: Placed) -> set[tuple[str, str]]:
    return {(resource, name) for resource, name, nodes in devices if not nodes}


def _text(items: Blocks | Placed) -> str:
    texts = (f"{name} {it}" + f" on NUMA node {format_list(nodes)}" * bool(nodes) for name, it, nodes in items)
    return some_names(sorted(texts), 8) or "nothing"


def with_devices(cpus: Cpus, memory: Blocks, devices: NodeDevices, ids: Mapping[str, Iterable[str]]) -> Holdings:
    """Return the true holdings. Of a device that is not in use, the plugin's word is taken to be as of those in use."""
    placed: Placed = set()
    unhinted = set()
    for resource, names in ids.items():
        hints = devices.checkpoint.hints(resource)
        usually = bool(hints) and all(hints.values())
        for name in names:
            placed.add((resource, name, NOWHERE if (number := devices.place_of(name)) is None else frozenset({number})))
            if not hints.get(name, usually):
                unhinted.add((resource, name))
    return Holdings(cpus, memory, placed, frozenset(unhinted))


def leave_out_places(world: World, listed: list[ListedDevices], true: Holdings) -> None:
    for resource in sorted({resource for resource, _ in Holdings.listed([], [], listed).not_comparable(true)}):
        world.leave_out(f"the NUMA nodes of {resource}: the kernel or its plugin does not give them for each id")


def held_by(workloads: Workloads, container: Container, devices: NodeDevices) -> Holdings:
    running, request = workloads.allocation(container).container, container.request
    amounts = {"memory": request.memory} | request.huge_pages
    booked = (
        workloads.target.kubelet.settings.memory_policy == "Static" and container.workload.request.qos == "guaranteed"
    )
    blocks = {(name, amount, running.cgroup.memory_nodes) for name, amount in amounts.items() if booked}
    return with_devices(running.cgroup.cpus if running.pinned else Cpus(), blocks, devices, devices.held_by(running))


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
