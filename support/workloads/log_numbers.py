"""Finds the numbers that follow a label in a log, with their units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[eE][-+]?\d{1,3})?"
UNIT = r"(?:[^\W\d_]|%)(?:[^\W\d_]|/)*"
# A number ends at white space or punctuation, so that 12:30, 1.2.3, 1,5 and 0x1F are none.
_ITEM = re.compile(rf"[ \t]*({NUMBER})({UNIT})?(?:[.,;]?(?=\s|$)|(?=[)\]}}\"']|,\"))")
_WORD = re.compile(rf"[ \t]*[(\[]?({UNIT})(?![\w/]*\s?[:=])")
_SECONDS = {
    **dict.fromkeys(("ns", "nsec", "nsecs", "nanosecond", "nanoseconds"), ("ns", "1e-9")),
    **dict.fromkeys(("us", "µs", "μs", "usec", "usecs", "microsecond", "microseconds"), ("µs", "1e-6")),
    **dict.fromkeys(("ms", "msec", "msecs", "millisecond", "milliseconds"), ("ms", "1e-3")),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), ("s", "1")),
    **dict.fromkeys(("minute", "minutes"), ("minutes", "60")),
}
_PREFIX = re.compile(r"([kKMGT])(i?)(.*)")


class Unit(NamedTuple):
    """A unit, as a multiple of a base such as `s` or `bits/sec`."""

    name: str
    base: str
    size: Decimal

    @classmethod
    def of(cls, word: str) -> "Unit":
        if word in _SECONDS:
            return cls(_SECONDS[word][0], "s", Decimal(_SECONDS[word][1]))
        if found := _PREFIX.fullmatch(word):
            return cls(word, found[3], Decimal(1024 if found[2] else 1000) ** ("KMGT".index(found[1].upper()) + 1))
        return cls(word, word, Decimal(1))

    def converts_to(self, other: "Unit") -> bool:
        return self.base == other.base


@dataclass(frozen=True)
class Logged:
    """One number of a log, or a label with none after it."""

    number: Decimal | None
    unit: Unit | None
    line: str
    column: int = 0  # Its place among the numbers after the label.
    glued: bool = False  # Its unit touches it. Any other may be just the next word.


def number_in(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))


def numbers_after(label: str, log: str) -> Iterator[Logged]:
    """Yield each number of each row of numbers that directly follows the label."""
    starts, ends = (r"(?<!\w)" * label[0].isalnum(), r"(?![^\W\d])" * label[-1].isalnum())
    pattern = re.compile(starts + r"[ \t]+".join(map(re.escape, label.split())) + ends + r'"?[ \t]*[:=]?')
    for line in filter(pattern.search, log.splitlines()):
        for found in pattern.finditer(line):
            yield from _row(line, found.end())


def _row(line: str, position: int) -> list[Logged]:
    items = []
    while item := _ITEM.match(line, position):
        items.append(item)
        position = item.end()
    word = _WORD.match(line, position)
    shared = Unit.of(word[1]) if word else None
    row = [
        Logged(number_in(each[1]), Unit.of(each[2]) if each[2] else shared, line, column, bool(each[2]))
        for column, each in enumerate(items)
    ]
    is_cut = not row or re.match(r"[ \t]*[-+]?(\d|(?i:nan|inf)\b)", line[position:])
    return [*row, Logged(None, None, line, len(row))] if is_cut else row


def in_unit(logged: Logged, wanted: Unit | None) -> Decimal | None:
    """Return the number in the wanted unit, or None if it is surely of another kind. One without a unit is as it is."""
    unit = logged.unit
    if logged.number is None or not (wanted and unit):
        return logged.number
    if unit.converts_to(wanted):
        return logged.number * unit.size / wanted.size
    return None if logged.glued or unit.base == "s" or unit.size > 1 else logged.number
