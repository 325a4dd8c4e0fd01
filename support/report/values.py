"""Gathers the values that a criterion has observed on its nodes, and words them."""

import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from support.cpu.cpulist import counted
from support.findings import Measurement, Observed
from support.report.grouping import by_criterion, group_by
from support.report.model import Report, Result
from support.report.text import amount, some_names

Sighting = tuple[str, Observed]  # With its node. That is empty if it is of all the nodes of a scenario together.


def sightings(result: Result) -> Iterator[Sighting]:
    for each in result.observed:
        yield each.node or ("" if result.ran_on else result.node or ""), each


def urgency(value: Observed) -> tuple[bool, float]:
    """Return a sort key that puts wrong values first, and then the numbers that are nearest to a limit."""
    if not (measured := value.measurement):
        return not value.wrong, 0
    return not value.wrong, -measured.number if measured.least is measured.most is None else measured.margin


@dataclass(frozen=True)
class SharedValue:
    """One value, and the nodes that have it."""

    observed: Observed
    nodes: list[str]


@dataclass
class Series:
    """One thing that a criterion has observed, on all of its nodes."""

    name: str
    wanted: str
    sightings: list[Sighting]

    @cached_property
    def values(self) -> list[SharedValue]:
        """The distinct values, the most urgent first. Among equals, that of the fewest nodes comes first."""
        alike = group_by(self.sightings, lambda each: (each[1].value, each[1].wrong)).values()
        shared = (SharedValue(same[0][1], list(dict.fromkeys(node for node, _ in same if node))) for same in alike)
        return sorted(shared, key=lambda each: (urgency(each.observed), len(each.nodes)))

    @cached_property
    def measured(self) -> dict[str, Measurement]:
        """Each node's most urgent number, the most urgent first."""
        found: dict[str, Measurement] = {}
        for node, each in sorted(self.sightings, key=lambda each: urgency(each[1])):
            if each.measurement:
                found.setdefault(node, each.measurement)
        return found

    @property
    def spread(self) -> str:
        """Such as `from 8 µs to 19 µs on 200 nodes, median 11 µs`. Empty unless several nodes have a number."""
        if len(numbers := sorted(each.number for each in self.measured.values())) < 2:
            return ""
        unit = next(iter(self.measured.values())).unit
        low, high, median = (amount(each, unit) for each in (numbers[0], numbers[-1], statistics.median(numbers)))
        return f"from {low} to {high} on {counted(len(numbers), 'node')}, median {median}"

    def line(self, most: int) -> str:
        """Return its most urgent values in one line."""
        told = [
            f"{each.observed.value} on {some_names(each.nodes, 3)}" if each.nodes else each.observed.value
            for each in self.values[:most]
        ]
        if more := len(self.values[most:]):
            told.append(self.spread or f"and {more} more")
        return f"{self.name}{self.wanted and f' (wanted: {self.wanted})'}: {'; '.join(told)}"


def series_of(results: Iterable[Result]) -> list[Series]:
    found = (sighting for result in results for sighting in sightings(result))
    return [Series(*key, own) for key, own in group_by(found, lambda each: (each[1].name, each[1].wanted)).items()]


def nodes_of(series: Iterable[Series]) -> set[str]:
    return {node for each in series for node, _ in each.sightings if node}


def all_series(report: Report) -> Iterator[tuple[Result, Series]]:
    """Yield each series with a result of its criterion. Only one criterion's are in memory at a time."""
    for results in by_criterion(report):
        yield from ((results[0], series) for series in series_of(results))
