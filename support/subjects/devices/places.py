"""Asks a kubelet on which NUMA nodes its plugins have their devices."""

from support.errors import SuiteError
from support.node.target import TargetNode
from support.subjects.devices.pod_resources import Allocatable, ask


def reported_places(target: TargetNode) -> dict[str, dict[str, frozenset[int]]]:
    """Return the NUMA nodes of each healthy device, by resource and id. Nothing, if the node has no curl."""
    try:
        listed = ask(target, "GetAllocatableResources", Allocatable).devices
    except (SuiteError, ValueError):
        return {}
    places: dict[str, dict[str, frozenset[int]]] = {}
    for each in listed:
        own = places.setdefault(each.resource, {})
        own |= {name: own.get(name, frozenset()) | each.where.numbers for name in each.ids}
    return places
