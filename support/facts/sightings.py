"""What a row of a table has found on a node, as one value for the report, however many things the row is about."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from support.facts.values import ANY, NOT_SET, Wanted
from support.findings import Observed

Thing = TypeVar("Thing")
MOST_VALUES = 4
LONGEST_VALUE = 200


def seen(name: str, found: Any, wanted: Wanted, written: str | None = None) -> Observed:
    """Return the one value of a row. `written` is its text, if it is not text itself."""
    return _observed(name, _text(written or found, wanted), wanted, [found], wrong=not wanted.allows(found))


def seen_of_each(
    name: str, by_value: Mapping[str | None, list[Thing]], wanted: Wanted, which: Callable[[list[Thing]], str]
) -> Observed:
    """Return the values of a row's things, the wrong ones first. If they differ, `which` says who has each."""
    values = sorted(by_value, key=wanted.allows)
    told = [f"{_text(value, wanted)} ({which(by_value[value])})" for value in values[:MOST_VALUES]]
    if more := len(values[MOST_VALUES:]):
        told.append(f"and {more:,} more")
    text = ", ".join(told) if values[1:] else _text(values[0], wanted)
    return _observed(name, text, wanted, values, wrong=not wanted.allows(values[0]))


def _observed(name: str, text: str, wanted: Wanted, values: Collection[Any], wrong: bool) -> Observed:
    measurement = wanted.measure(values)
    return Observed(name, text, str(wanted), measurement=measurement, wrong=wrong, steady=wanted.form != ANY)


def _text(value: object, wanted: Wanted) -> str:
    text = NOT_SET if value is None else str(value) or '""'
    if text.replace(".", "").isdecimal():
        text = f"{text} {wanted.scale.unit_of()}".strip()
    return f"{text[:LONGEST_VALUE]}…" if text[LONGEST_VALUE:] else text
