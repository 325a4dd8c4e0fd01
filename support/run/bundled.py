"""Tells the scenarios that come with the suite from a user's own."""

from pathlib import Path

FEATURES = Path(__file__).resolve().parents[2] / "features"
# By the prefix of a scenario's id.
TITLES = {
    "CPU": "CPU manager",
    "NUMA": "NUMA alignment",
    "POD": "Pod-level resources",
    "MEM": "Memory",
    "DEV": "Devices",
    "RES": "Pod-resources API",
    "RSZ": "Resize",
    "HOST": "Events on the host",
    "NFD": "Node Feature Discovery",
    "NRT": "Topology updater",
    "VOL": "Volumes",
    "SCH": "Scheduling",
    "AUDIT": "Audit",
    "ISO": "Isolation",
}


def bundled_prefix(behaviour: str, filename: str) -> str | None:
    """Return the prefix of a scenario's id, or None if the scenario is a user's own."""
    prefix = behaviour.partition("-")[0]
    return prefix if prefix in TITLES and Path(filename).resolve().is_relative_to(FEATURES) else None
