"""Has a check say of a bundle what can be said, and pass nothing that was not captured."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from support.checks.base import Check, Gap, Observation
from support.errors import NotCaptured
from support.node.parts import Part
from support.node.reading import Reading


def observations_of(check: Check[Any], node: Reading) -> list[Observation]:
    """Return what the check observes, with a gap for whatever it needs and a bundle lacks."""
    found: list[Observation] = []
    basis = check.basis
    if lacking := list(_gaps(node, basis.to_find)):
        return [lacking[0]]
    try:
        check.applies(node.settings)  # It raises if that cannot be told.
        found.extend(check.each_observation(node))
    except NotCaptured as lack:
        found.append(Gap(str(lack)))
    return [*found, *_gaps(node, basis.to_pass)]


def examined_by(check: Check[Any], node: Reading) -> list[str]:
    with suppress(NotCaptured):
        return list(check.examines(node)) if node.files.lacks.isdisjoint(check.basis.to_find) else []
    return []


def _gaps(node: Reading, parts: Collection[Part]) -> Iterator[Gap]:
    return (Gap(str(NotCaptured(part.value))) for part in parts if part in node.files.lacks)
