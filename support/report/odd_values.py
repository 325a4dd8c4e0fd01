"""Finds the nodes with a value that is allowed, and yet unlike that of most nodes of their kind."""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from support.findings import Measurement, Observed
from support.report.grouping import group_by, node_kinds
from support.report.model import Report, Result
from support.report.text import amount
from support.report.values import Series, all_series

FEWEST_NODES = 3
# A number is odd if it is further from the median than each of these.
SHARE_OF_MEDIAN, SHARE_OF_LIMIT, USUAL_DISTANCES = 1 / 3, 0.1, 5


@dataclass(frozen=True)
class OddValue:
    """One node's value, and what the others have."""

    criterion: Result
    node: str
    observed: Observed
    usual: str

    def __str__(self) -> str:
        return f"{self.observed.name} is {self.observed.value} here; {self.usual} nodes of this kind"


def odd_values(report: Report) -> Iterator[OddValue]:
    kinds = node_kinds(report)
    for criterion, series in all_series(report) if len(kinds) >= FEWEST_NODES else ():
        for alike in group_by(
            (each for each in series.sightings if each[0] in kinds), lambda it: kinds[it[0]]
        ).values():
            peers = Series(series.name, series.wanted, alike)
            usual = _odd_settings(peers) if alike[0][1].steady else _odd_numbers(peers)
            for node, each in alike:
                if not each.wrong and node in usual and each.measurement in (None, peers.measured.get(node)):
                    yield OddValue(criterion, node, each, usual.pop(node))


def _odd_settings(peers: Series) -> dict[str, str]:
    by_node = group_by(peers.sightings, lambda each: each[0])
    values = {node: ", ".join(sorted({each.value for _, each in own})) for node, own in by_node.items()}
    [(usual, agreeing)] = Counter(values.values()).most_common(1)
    if agreeing * 2 <= len(values):
        return _odd_numbers(peers)
    return {node: f"{usual} on {agreeing} of {len(values)}" for node, value in values.items() if value != usual}


def _odd_numbers(peers: Series) -> dict[str, str]:
    if len(measured := peers.measured) < FEWEST_NODES:
        return {}
    median = statistics.median(each.number for each in measured.values())
    usual_distance = statistics.median(abs(each.number - median) for each in measured.values())

    def is_odd(each: Measurement) -> bool:
        limit = max(abs(each.least or 0), abs(each.most or 0))
        return abs(each.number - median) > max(
            SHARE_OF_MEDIAN * abs(median), SHARE_OF_LIMIT * limit, USUAL_DISTANCES * usual_distance
        )

    odd = {node: each for node, each in measured.items() if is_odd(each)}
    return {node: f"the median is {amount(median, each.unit)} on {len(measured)}" for node, each in odd.items()}
