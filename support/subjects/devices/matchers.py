"""Matchers for a container's devices, and for what a node offers."""

from collections.abc import Iterator

from support.cpu.cpulist import format_list
from support.matchers.base import Expectation, Finding
from support.matchers.cpus import numa_nodes_of
from support.subjects.devices.holdings import Holding, telling_ids


def _listed(ids: frozenset[str]) -> str:
    return ", ".join(sorted(ids)) or "none"


def _with_devices(found: list[Holding]) -> list[str]:
    return [each.allocation.title for each in found if each.asked_for]


def have_their_devices_to_themselves() -> Expectation[list[Holding]]:
    def complaints(holdings: list[Holding]) -> Iterator[Finding]:
        for found in holdings:
            yield from (Finding("wrong-devices", text, found.devices.node) for text in _flaws(found))

    return Expectation(
        "containers with the devices that they asked for, and no other holder", complaints, examined=_with_devices
    )


def _flaws(found: Holding) -> Iterator[str]:
    title, held = found.allocation.title, found.held
    for resource, count in found.asked_for.items():
        ids = held.get(resource, frozenset())
        if len(ids) != count:
            yield f"{title} asked for {count} of {resource}, and has {_listed(ids)}"
        for other in found.allocation.neighbours:
            if common := ids & found.devices.held_by(other).get(resource, frozenset()):
                yield f"{title} and {other.name} both have {_listed(common)}"
    own = telling_ids(each for ids in held.values() for each in ids)
    if found.told and found.told != own:
        yield f"{title} was told of {_listed(found.told)}, and the kubelet has given it {_listed(own)}"


def are_beside_their_devices() -> Expectation[list[Holding]]:
    def complaints(holdings: list[Holding]) -> Iterator[Finding]:
        for found in (each for each in holdings if each.asked_for):
            home, ids = numa_nodes_of(found.allocation), frozenset().union(*found.held.values())
            places = {each: found.devices.numa_node_of(each) for each in sorted(ids)}
            if set(places.values()) != home:
                where = " and ".join(f"{each} on NUMA node {number}" for each, number in places.items()) or "no device"
                text = f"{found.allocation.title} has CPUs of NUMA node {format_list(home)}, and {where}"
                yield Finding("remote-device", text, found.devices.node)

    return Expectation(
        "containers whose CPUs are on the NUMA node of their devices", complaints, examined=_with_devices
    )
