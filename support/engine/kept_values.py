"""Chooses the observed values that a result keeps, so that its size is bounded whatever a step has seen."""

import math
from collections.abc import Iterator
from dataclasses import replace

from support.cpu.cpulist import counted
from support.findings import Ledger, Observed
from support.report.grouping import group_by
from support.report.histogram import coarsened

MOST_FOR_A_NODE = 200
LONGEST_TEXT = 1000


def kept_values(ledger: Ledger, with_counts: bool) -> tuple[list[Observed], int]:
    """Return the values to keep, and how many there were besides. Wrong ones get room first, and then numbers.

    `with_counts` adds, for each matcher that has named no value, how much it has examined and found.
    """
    values = [*map(_bounded, ledger.observed()), *(_counts(ledger) if with_counts else ())]
    omitted = {
        id(each)
        for of_node in group_by(values, lambda each: each.node).values()
        for each in sorted(of_node, key=lambda each: (not each.wrong, not each.measurement))[MOST_FOR_A_NODE:]
    }
    return [each for each in values if id(each) not in omitted], len(omitted)


def _counts(ledger: Ledger) -> Iterator[Observed]:
    for (node, expected), alike in group_by(ledger.without_values(), lambda it: (it[0], it[1].expected)).items():
        examined, found = sum(len(each.examined) for _, each in alike), sum(len(each.findings) for _, each in alike)
        yield Observed(expected, f"{examined} examined, {counted(found, 'finding')}", node=node, wrong=bool(found))


def _bounded(value: Observed) -> Observed:
    measured, text = value.measurement, str(value.value)
    wrong = value.wrong or bool(measured and measured.margin < 0)
    if measured and not all(math.isfinite(each or 0) for each in (measured.number, measured.least, measured.most)):
        measured = None  # JSON has no such numbers.
    text = f"{text[:LONGEST_TEXT]}…" if text[LONGEST_TEXT:] else text
    return replace(value, value=text, measurement=measured and coarsened(measured), wrong=wrong)
