"""Tells which optional parts of the lab a selection of scenarios can do without."""

from collections.abc import Iterable

from lab import catalog
from support.run.selection import Scenario, prefix_of

# The parts that the bundled scenarios use, by the prefix of their ids.
USED: dict[str, set[str]] = {
    "AUDIT": set(),
    "CPU": set(),
    "ISO": set(),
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
