"""Tells which optional parts of the lab a selection of scenarios can do without."""

from collections.abc import Iterable
from pathlib import Path

from lab import catalog
from support.run.selection import FEATURES, Scenario, identity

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
        prefix = identity(scenario)[0].partition("-")[0]
        if prefix not in USED or not Path(scenario.filename).resolve().is_relative_to(FEATURES):
            return set()
        parts -= USED[prefix]
    return parts
