"""Matchers for a node's NodeResourceTopology. Every mismatch shows its figures."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from support.cpu.allocation import NodeSnapshot
from support.cpu.topology import Topology
from support.kubelet.settings import KubeletSettings
from support.matchers.base import Expectation, Finding
from support.subjects.topology_updater.figures import ResourceTopology, zone_name

Complaints = Callable[[ResourceTopology], Iterable[Finding]]
Examined = Callable[[ResourceTopology], Iterable[str]]


def _table(found: ResourceTopology) -> str:
    rows = [
        f"  {name:8} {resource:14} capacity {each.capacity}, allocatable {each.allocatable}, available {each.available}"
        for name, zone in sorted(found.zones.items())
        for resource, each in sorted(zone.resources.items())
    ]
    return "\n".join(rows) or "  no zone has a resource"


def _each_zone(found: ResourceTopology) -> list[str]:
    return [f"zone {name} of {found.node}" for name in sorted(found.zones)]


def _zones_with_figures(found: ResourceTopology) -> list[str]:
    return [f"zone {name} of {found.node}" for name, zone in sorted(found.zones.items()) if zone.resources]


def _whole(found: ResourceTopology) -> list[str]:
    return [f"the NodeResourceTopology of {found.node}"]


def _about_zones(
    expected: str, complaints: Complaints, examined: Examined = _each_zone
) -> Expectation[ResourceTopology]:
    return Expectation(
        expected, complaints, lambda found: f"the NodeResourceTopology of {found.node} differs", _table, examined
    )


def names_the_policy_of(settings: KubeletSettings) -> Expectation[ResourceTopology]:
    wanted = {"topologyManagerPolicy": settings.topology_policy, "topologyManagerScope": settings.topology_scope}

    def complaints(found: ResourceTopology) -> Iterator[Finding]:
        for name, value in wanted.items():
            if found.attributes.get(name) != value:
                yield Finding("wrong-attribute", f"its {name} is {found.attributes.get(name, 'missing')}", found.node)

    return _about_zones(
        f"the kubelet's policy {settings.topology_policy} and scope {settings.topology_scope}", complaints, _whole
    )


def has_a_zone_for_each_numa_node(topology: Topology) -> Expectation[ResourceTopology]:
    wanted = set(map(zone_name, topology.numa_nodes))

    def complaints(found: ResourceTopology) -> Iterator[Finding]:
        for name in sorted(wanted - set(found.zones)):
            yield Finding("zone-missing", f"it lacks zone {name}", found.node)
        for name, zone in sorted(found.zones.items()):
            if name not in wanted:
                yield Finding(
                    "zone-unexpected", f"it has a zone {name}, and the node has no such NUMA node", found.node
                )
            elif zone.kind != "Node":
                yield Finding("wrong-zone-type", f"zone {name} is of type {zone.kind}", found.node)
            elif missing := wanted - set(zone.costs):
                yield Finding("cost-missing", f"zone {name} has no cost for {', '.join(sorted(missing))}", found.node)

    return _about_zones(f"zones {', '.join(sorted(wanted))} of type Node, with the cost of reaching each", complaints)


def _has(resource: str, **wanted: Mapping[str, int]) -> Complaints:
    """Complain of each figure that differs. `wanted` has the amounts by figure, such as `available`, and by zone."""

    def complaints(found: ResourceTopology) -> Iterator[Finding]:
        for figure, amounts in wanted.items():
            for name, amount in sorted(amounts.items()):
                figures = found.zones[name].resources.get(resource) if name in found.zones else None
                if not figures:
                    yield Finding("resource-missing", f"zone {name} has no {resource}", found.node)
                elif (shown := getattr(figures, figure)) != amount:
                    kind = f"{figure}-too-{'high' if shown > amount else 'low'}"
                    yield Finding(kind, f"zone {name} has {figure} {resource} {shown}, not {amount}", found.node)

    return complaints


def _by_zone(topology: Topology, cpus: frozenset[int]) -> dict[str, int]:
    return {zone_name(numa_node): count for numa_node, count in topology.share_by_numa_node(cpus).items()}


def counts_the_cpus_of(topology: Topology) -> Expectation[ResourceTopology]:
    capacity = _has("cpu", capacity=_by_zone(topology, topology.online))
    return _about_zones("zones whose CPU capacity is that of their NUMA node", capacity)


def has_ordered_figures() -> Expectation[ResourceTopology]:
    def complaints(found: ResourceTopology) -> Iterator[Finding]:
        for name, zone in sorted(found.zones.items()):
            for resource, each in zone.resources.items():
                if not 0 <= each.available <= each.allocatable <= each.capacity:
                    text = f"the figures for {resource} in zone {name} are out of order"
                    yield Finding("figures-out-of-order", text, found.node)

    return _about_zones("0 <= available <= allocatable <= capacity", complaints, _zones_with_figures)


def agrees_with(node: NodeSnapshot) -> Expectation[ResourceTopology]:
    topology, cpus = node.topology, node.topology.online - node.reserved
    complaints = _has("cpu", allocatable=_by_zone(topology, cpus), available=_by_zone(topology, cpus - node.pinned))
    return _about_zones("zones in which the CPUs that are neither reserved nor pinned are available", complaints)


def has_fallen(before: ResourceTopology, resource: str, by: Mapping[str, int]) -> Expectation[ResourceTopology]:
    """Match zones whose available resource has fallen since `before`, by the amount that `by` gives for each.

    It must be unchanged in the other zones, and `allocatable` must be unchanged in all.
    """
    earlier = {name: zone.resources[resource] for name, zone in before.zones.items() if resource in zone.resources}

    def complaints(found: ResourceTopology) -> Iterator[Finding]:
        if not earlier or any(amount and name not in earlier for name, amount in by.items()):
            yield Finding("no-baseline", f"it had no {resource} to begin with", found.node)
        available = {name: each.available - by.get(name, 0) for name, each in earlier.items()}
        allocatable = {name: each.allocatable for name, each in earlier.items()}
        yield from _has(resource, available=available, allocatable=allocatable)(found)

    falls = " and ".join(f"by {amount} in zone {name}" for name, amount in sorted(by.items()) if amount)
    return _about_zones(f"available {resource} that has fallen {falls or 'in no zone'}", complaints)


def hides(resource: str) -> Expectation[ResourceTopology]:
    def complaints(found: ResourceTopology) -> Iterator[Finding]:
        for name, zone in sorted(found.zones.items()):
            if resource in zone.resources:
                yield Finding("resource-shown", f"zone {name} has it", found.node)

    return _about_zones(f"no zone with the resource {resource}", complaints)


def has_fingerprint_in(wanted: Callable[[], set[str]]) -> Expectation[ResourceTopology]:
    def complaints(found: ResourceTopology) -> Iterator[Finding]:
        if found.fingerprint not in wanted():
            text = f"its fingerprint {found.fingerprint} is not that of the pods on the node"
            yield Finding("wrong-fingerprint", text, found.node)

    return _about_zones("a scan that has seen the pods now on the node", complaints, _whole)


def shows(resource: str, there: Mapping[int, int], held: Mapping[int, int]) -> Expectation[ResourceTopology]:
    """Match zones that have what is `there` on each NUMA node as allocatable, and all but what is `held` available."""
    allocatable = {zone_name(n): amount for n, amount in there.items()}
    available = {zone_name(n): amount - held.get(n, 0) for n, amount in there.items()}
    complaints = _has(resource, allocatable=allocatable, available=available)
    return _about_zones(f"zones with the {resource} of their NUMA nodes", complaints)
