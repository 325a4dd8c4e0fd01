"""Tells the scenarios that come with the suite from a user's own."""

from pathlib import Path

from support.catalog import BY_PREFIX

FEATURES = Path(__file__).resolve().parents[2] / "features"


def bundled_prefix(behaviour: str, filename: str) -> str | None:
    """Return the prefix of a scenario's id, or None if the scenario is a user's own."""
    prefix = behaviour.partition("-")[0]
    return prefix if prefix in BY_PREFIX and Path(filename).resolve().is_relative_to(FEATURES) else None
