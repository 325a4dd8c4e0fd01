"""The observed values that differ between two runs, whatever the outcomes are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from support.findings import Observed
from support.report.grouping import group_by
from support.report.model import Result
from support.report.pairing import Pair
from support.report.text import label
from support.report.values import sightings, urgency

NOISE = 0.1  # A number that has moved by at most this share of its larger value is the same.


@dataclass(frozen=True)
class ValueChange:
    """What a criterion has observed, or wanted, in each of two runs."""

    criterion: str
    name: str
    old: str
    new: str
    remark: str = ""

    def __str__(self) -> str:
        return f"{self.criterion} {self.name}: {self.old} -> {self.new}{self.remark}"


def value_changes(pairs: Iterable[Pair]) -> dict[ValueChange, list[str]]:
    """Return each distinct change with its nodes. Changed limits come first, and then the most urgent values."""
    found = [change for pair in pairs if pair.old and pair.new for change in _changes(pair.old, pair.new)]
    by_change = group_by(sorted(found, key=lambda each: each[0]), lambda each: each[1])
    return {change: list(dict.fromkeys(node for _, _, node in same if node)) for change, same in by_change.items()}


def _changes(old: Result, new: Result) -> Iterator[tuple[float, ValueChange, str]]:
    before, after = _by_node_and_name(old), _by_node_and_name(new)
    for (node, name), now in after.items():
        earlier = node if old.ran_on or new.ran_on else old.node or ""  # The scenario may have moved.
        if not (was := before.get((earlier, name))):
            continue
        place = " -> ".join(dict.fromkeys([earlier, node]))
        wanted = [", ".join(sorted({each.wanted for each in side})) for side in (was, now)]
        if wanted[0] != wanted[1] and (now[0].steady or now[0].measurement):
            yield -1, ValueChange(label(new), f"{name}, as wanted", *wanted), ""
        if moved := _moved(was, now):
            remark = wanted[1] and f", wanted: {wanted[1]}"
            yield _room(now[0]), ValueChange(label(new), name, *moved, remark), place


def _by_node_and_name(result: Result) -> dict[tuple[str, str], list[Observed]]:
    groups = group_by(sightings(result), lambda each: (each[0], each[1].name))
    return {key: sorted((each for _, each in same), key=urgency) for key, same in groups.items()}


def _moved(was: list[Observed], now: list[Observed]) -> tuple[str, str] | None:
    if was[0].steady and now[0].steady:
        old, new = (", ".join(sorted({each.value for each in side})) for side in (was, now))
        return (old, new) if old != new else None
    if (one := was[0].measurement) and (other := now[0].measurement):
        is_far = abs(one.number - other.number) > NOISE * max(abs(one.number), abs(other.number))
        return (was[0].value, now[0].value) if is_far or was[0].wrong != now[0].wrong else None
    return None


def _room(value: Observed) -> float:
    """Return how much of a number is left to its limit, from 0 to 1. A changed setting has none."""
    if value.steady or not (measured := value.measurement):
        return 0
    return min(max(measured.margin, 0) / (abs(measured.number) or 1), 1)
