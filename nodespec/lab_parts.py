"""Tells which optional parts of the lab a selection of scenarios can do without."""

from collections.abc import Iterable

from lab import catalog
from support.run.selection import Scenario, prefix_of
from support.subjects.devices.needs import DeviceNeed
from support.vocabulary import Need, needs_of
from support.workloads.request import PodRequest

# The parts that the bundled scenarios use, by the prefix of their ids.
USED: dict[str, set[str]] = {
    "AUDIT": set(),
    "CPU": set(),
    "DEV": set(),
    "HOST": set(),
    "ISO": set(),
    "MEM": set(),
    "POD": set(),
    "RES": set(),
    "RSZ": set(),
    "NUMA": set(),
    "SCH": set(),
    "NFD": {"nfd"},
    "NRT": {"nfd"},
    "VOL": {"local-path"},
}


def unneeded(selected: Iterable[Scenario]) -> set[str]:
    """Return the parts that none of the scenarios uses. A user's own scenario may use any."""
    parts = set(catalog.OPTIONAL)
    for scenario in selected:
        if not (prefix := prefix_of(scenario)):
            return set()
        parts -= USED[prefix]
    return parts


def wants_devices(selected: Iterable[Scenario]) -> bool:
    """Return whether any of the scenarios asks for a device that the lab can offer."""
    return any(_is_for_a_device(need) for scenario in selected for need in needs_of(scenario))


def _is_for_a_device(need: Need) -> bool:
    if isinstance(need, PodRequest):
        named = any(catalog.DEVICE_RESOURCE in each.resources for each in need.containers)
        return named or any(each.what == "devices" for each in need.demands)
    return isinstance(need, DeviceNeed)
