"""Matchers for a container's log, and for the numbers in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Literal

from support.cpu.cpulist import Cpus, counted
from support.findings import Measurement, Observed
from support.matchers.base import Expectation, Finding
from support.workloads.histograms import cpus_by_column, histogram_in
from support.workloads.log_numbers import NUMBER, UNIT, Logged, Unit, in_unit, number_in, numbers_after
from support.workloads.logs import Log

LIMIT = f"at (?:most|least) {NUMBER}(?: ?{UNIT})?"
# Given the CPUs that the log blames, if it names any, it says where their time went.
Explainer = Callable[[Cpus], str]


@dataclass(frozen=True)
class Limit:
    """A bound on a number, with the unit that the step names."""

    side: Literal["at most", "at least"]
    number: Decimal
    unit: Unit | None = None

    @classmethod
    def of(cls, text: str) -> "Limit":
        """Read text that matches LIMIT."""
        number, unit = re.findall(f"({NUMBER}) ?({UNIT})?$", text)[0]
        return cls(
            "at most" if text.startswith("at most") else "at least", number_in(number), Unit.of(unit) if unit else None
        )

    def excess(self, number: Decimal) -> Decimal:
        return number - self.number if self.side == "at most" else self.number - number

    def __str__(self) -> str:
        return f"{self.side} {_shown(self.number, self.unit)}"


def _shown(number: Decimal, unit: Unit | None) -> str:
    return f"{number.normalize():f} {unit.name if unit else ''}".strip()


def _about_log(
    expected: str, complaints: Callable[[Log], Iterable[str]], observed: Callable[[Log], Iterable[Observed]]
) -> Expectation[Log]:
    return Expectation(
        expected,
        lambda log: [Finding("log", f"the log of {log.title} {text}", log.node) for text in complaints(log)],
        examined=lambda log: [f"the log of {log.title}"],
        observed=observed,
    )


def has_line(what: str, matches: Callable[[str], object], wanted: bool = True) -> Expectation[Log]:
    """Match a log with such a line, or else one that has lines and none such."""

    @cache
    def lines(text: str) -> list[str]:
        return list(filter(matches, text.splitlines()))

    def complaints(log: Log) -> Iterator[str]:
        found = lines(log.text)
        if found and not wanted:
            yield f"has {counted(len(found), 'such line')}, the first being {log.quoted(found[0])}"
        elif not found and (wanted or not (log.text.strip() or log.lost)):
            yield f"has no such line: it {log.ending}"

    def observed(log: Log) -> list[Observed]:
        return [Observed(f"lines that {what}", str(len(lines(log.text))), "at least 1" if wanted else "0", log.node)]

    return _about_log(f"a log with {'' if wanted else 'no '}lines that {what}", complaints, observed)


@dataclass(frozen=True)
class _Numbers:
    """The numbers after a label, in the unit of the limit or else in their own."""

    unit: Unit | None
    values: list[tuple[Decimal, Logged]]
    flaw: str | None  # Why they cannot all be judged.


def _numbers(label: str, limit: Limit, log: Log) -> _Numbers:
    found = list(numbers_after(label, log.text))
    units = {each.unit for each in found if each.unit}
    values = [(number, each) for each in found if (number := in_unit(each, limit.unit)) is not None]
    rivals = sorted({a.name for a in units for b in units if a.converts_to(b) and a.size != b.size})
    is_scaled = {each.glued and each.unit.size > 1 for each in found if each.unit} | {
        False for it in found if not it.unit
    }
    flaw = None
    if not found:
        flaw = None if log.lost else f'has no "{label}": it {log.ending}'  # It may be in the part that is lost.
    elif odd := next((each for each in found if in_unit(each, limit.unit) is None), None):
        kind = f" in {limit.unit.name}" if odd.number is not None and limit.unit else ""
        flaw = f'has something else than a number{kind} after "{label}": {log.quoted(odd.line)}'
    elif not limit.unit and (rivals or len(is_scaled) > 1):
        names = " and ".join(rivals or sorted(each.name for each in units))
        flaw, values = f"has numbers in {names}, so give the limit a unit", []
    own = next((each.unit for each in found if each.unit and (each.glued or each.unit.base == "s")), None)
    return _Numbers(limit.unit or own, values, flaw)


def numbers_within(label: str, limit: Limit, explain: Explainer | None = None) -> Expectation[Log]:
    """Match a log that has the label, and after each of them only numbers within the limit."""
    read: dict[tuple[str, str | None], _Numbers] = {}

    def numbers(log: Log) -> _Numbers:
        key = log.text, log.lost
        return read.get(key) or read.setdefault(key, _numbers(label, limit, log))

    def beyond(log: Log) -> list[tuple[Decimal, Logged]]:
        return [each for each in numbers(log).values if limit.excess(each[0]) > 0]

    def complaints(log: Log) -> Iterator[str]:
        found = numbers(log)
        if past := beyond(log):
            number, worst = max(past, key=lambda each: limit.excess(each[0]))
            share = f", and {len(past)} of its {len(found.values)} numbers are past the limit" if past[1:] else ""
            yield f"has {_shown(number, found.unit)} in {log.quoted(worst.line)}{share}"
        if found.flaw:
            yield found.flaw

    def observed(log: Log) -> Iterator[Observed]:
        name, found = f'the number after "{label}"', numbers(log)
        if not found.values:
            yield Observed(name, "none", str(limit), log.node)
            return
        number = max((each for each, _ in found.values), key=limit.excess)
        least, most = (None, float(limit.number)) if limit.side == "at most" else (float(limit.number), None)
        buckets = _buckets(log, found.unit) if most is not None else ()
        measurement = Measurement(float(number), found.unit.name if found.unit else "", least, most, buckets)
        yield Observed(name, _shown(number, found.unit), str(limit), log.node, measurement)

    def picture(log: Log) -> str:
        columns, past = cpus_by_column(log.text), beyond(log)
        blamed = Cpus(columns[each.column] for _, each in past if each.column < len(columns))
        return explain(blamed) if explain and past else ""

    expected = f'a log in which every number after "{label}" is {limit}'
    return replace(_about_log(expected, complaints, observed), picture=picture)


def _buckets(log: Log, unit: Unit | None) -> tuple[tuple[float, int], ...]:
    counts, named = histogram_in(log.text)
    if unit and unit.base != "s":
        return ()
    scale = Unit.of(named).size / unit.size if named and unit else 1
    return tuple((float(latency * scale), count) for latency, count in sorted(counts.items()))
