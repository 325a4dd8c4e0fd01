"""The forms in which every table states a value, and how a node's value is compared with each."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from typing import Any

from support import redaction
from support.errors import BadInput, NotCaptured
from support.findings import Measurement
from support.quantities import is_quantity, quantity, seconds

NOT_SET, ANY, AT_LEAST, AT_MOST, EXACTLY = "(not set)", "(any)", "at least", "at most", "exactly"
ONE_OF, FROM = "one of", "from"
FORMS = f"a value, {AT_LEAST} X, {AT_MOST} X, {FROM} X to Y, {ONE_OF} X, Y, {EXACTLY} X, {ANY} or {NOT_SET}"
# Text that is meant as a condition. Taken for a plain value, it would fail on every node.
_CONDITION = re.compile(
    r"(?i)\([^()]*\)?$|[<>≤≥]|[!=]=|(at (least|most)|exactly|not set|one of)$"
    r"|(at|up to|exactly|\w+ than|above|below|over|under|between|not?|min|max|(one|any) of|either|from) "
    r"|.* or (more|less|fewer|later|earlier|newer|older|higher|lower|above|below)$"
)
_DURATION = re.compile(r"(s|h|h\d+m)$")  # `1m` alone may be a quantity.


class Scale:
    """How values of one type are compared. This one takes any text, and orders quantities, durations and shares."""

    def why_not(self, text: str) -> str | None:
        """Return why no node can have this value, or None."""
        return None

    def why_no_bound(self, text: str) -> str | None:
        """Return why the text cannot follow `at least` or `at most`, or None."""
        return None if amounts(text, text) else "it is not a number, a quantity or a duration"

    def is_same(self, text: str, found: Any) -> bool:
        return bool(text == found)

    def includes(self, text: str, found: Any) -> bool:
        """Return whether the plain value `text` allows what was found, as 1.34 allows v1.34.3."""
        return self.is_same(text, found)

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        """Return the bound and each value that was found, as pairs that `<` compares. Empty if they are unlike."""
        return amounts(text, str(found))

    def unit_of(self, *texts: str) -> str:
        """Return the unit of the numbers that `ordered` gives for these texts, or with none that of a bare number."""
        return "%" if any(each.endswith("%") for each in texts) else "s" if any(map(_DURATION.search, texts)) else ""


def amounts(one: str, other: str) -> list[tuple[Any, Any]]:
    """Return the two texts as a pair of numbers if both are quantities, durations or percentages. Otherwise []."""
    if one.endswith("%") and other.endswith("%"):
        one, other = one[:-1], other[:-1]
    if any(map(_DURATION.search, (one, other))):
        with suppress(ValueError):
            return [(seconds(one), seconds(other))]
    return [(quantity(one), quantity(other))] if is_quantity(one) and is_quantity(other) else []


@dataclass(frozen=True)
class Wanted:
    """What a table's cell requires of a value. `form` is empty if the cell is a plain value."""

    form: str
    operand: str
    scale: Scale
    parts: tuple["Wanted", ...] = ()  # The choices of `one of`, or the two ends of a range.

    @classmethod
    def of(cls, text: str, scale: Scale, what: str) -> "Wanted":
        """Read a cell about `what`. Raises BadInput for an unknown form, or a value that `what` cannot have."""
        if text in (NOT_SET, ANY):
            return cls(text, "", scale)
        if listed := re.fullmatch(rf"{ONE_OF} +(\S.*)", text):
            if len(choices := re.split(r", +", listed[1])) < 2 or any(re.match("or |one of ", it) for it in choices):
                raise BadInput(f"{what} cannot be {text!r}: put a comma and a space between the choices, and no `or`")
            return cls(ONE_OF, listed[1], scale, tuple(cls.of(each, scale, what) for each in choices))
        if ends := re.fullmatch(rf"{FROM} +((\S.*?) +to +(\S.*))", text):
            least, most = cls.of(f"{AT_LEAST} {ends[2]}", scale, what), cls.of(f"{AT_MOST} {ends[3]}", scale, what)
            if not (least.allows(most.operand) or most.allows(least.operand)):
                raise BadInput(f"{what} cannot be {text!r}: no value is in that range")
            return cls(FROM, ends[1], scale, (least, most))
        found = re.fullmatch(rf"({AT_LEAST}|{AT_MOST}|{EXACTLY}) +(\S.*)", text)
        if not found and is_condition(text):
            raise BadInput(f"{what} cannot be {text!r}: write {FORMS}")
        form, operand = (found[1], found[2]) if found else ("", text)
        if why := scale.why_no_bound(operand) if form in (AT_LEAST, AT_MOST) else scale.why_not(operand):
            raise BadInput(f"{what} cannot be {text!r}: {why}")
        return cls(form, operand, scale)

    def __str__(self) -> str:
        return f"{self.form} {self.operand}".strip()

    def allows(self, found: Any) -> bool:
        """Return whether a node's value meets the requirement. None means that the value is not set."""
        if self.operand and redaction.is_lost(found):
            raise NotCaptured("a value that was redacted")
        if self.parts:
            return (any if self.form == ONE_OF else all)(each.allows(found) for each in self.parts)
        if found is None or self.form in (NOT_SET, ANY):
            return self.form == (NOT_SET if found is None else ANY)
        if self.form in (AT_LEAST, AT_MOST):
            pairs = self.scale.ordered(self.operand, found)
            return bool(pairs) and all(has >= bound if self.form == AT_LEAST else has <= bound for bound, has in pairs)
        return (self.scale.is_same if self.form == EXACTLY else self.scale.includes)(self.operand, found)

    def measure(self, values: Iterable[Any]) -> Measurement | None:
        """Return the value that is nearest to a bound. None if there is no bound, or no value is a number."""
        ends = [each for each in (self.parts if self.form == FROM else [self]) if each.form in (AT_LEAST, AT_MOST)]
        limits, units = {}, {}
        for end, found in product(ends, (each for each in values if each is not None)):
            for bound, has in self.scale.ordered(end.operand, found):
                if isinstance(has, int | float | Decimal):  # A version is ordered too, and is no number.
                    limits[end.form] = float(bound)
                    units[float(has)] = self.scale.unit_of(end.operand, str(found))
        measured = (Measurement(*each, limits.get(AT_LEAST), limits.get(AT_MOST)) for each in sorted(units.items()))
        return min(measured, key=lambda each: each.margin, default=None)


def is_condition(text: str) -> bool:
    return bool(_CONDITION.match(text))


def cell_for(values: Iterable[str | None], scale: Scale) -> str:
    """Return a cell that allows just these values of a node, or "" if none can be written."""
    distinct = list(dict.fromkeys(values))
    for value in (each for each in distinct if each is not None):
        is_hidden = isinstance(value, redaction.Redacted) or redaction.is_lost(value)
        if is_hidden or scale.why_not(value) or (distinct[1:] and ", " in value):
            return ""
    cells = sorted(NOT_SET if value is None else stated(value) for value in distinct)
    return f"{ONE_OF} {', '.join(cells)}" if cells[1:] else "".join(cells)


def stated(value: str) -> str:
    """Return a cell that asks for this value, even if it reads like a condition."""
    return f"{EXACTLY} {value}" if is_condition(value) else value
