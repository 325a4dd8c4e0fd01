"""The types of value that the kernel's settings have."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from support.cpu.cpulist import parse_list
from support.facts.values import Scale
from support.userfile import suggestion

_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?")


class Names(Scale):
    """Any text, without an order."""

    def why_not(self, text: str) -> str | None:
        return None if text else "it is empty"

    def why_no_bound(self, text: str) -> str | None:
        return "its values have no order"


@dataclass(frozen=True)
class Choices(Names):
    words: tuple[str, ...]

    def why_not(self, text: str) -> str | None:
        return None if text in self.words else f"it is one of {', '.join(self.words)}{suggestion(text, self.words)}"


SWITCH = Choices(("on", "off"))


def switch(is_on: object) -> str:
    return "on" if is_on else "off"


def _number(text: str) -> Decimal | None:
    if re.fullmatch(r"0x[0-9a-fA-F]{1,30}", text):
        return Decimal(int(text, 16))
    return Decimal(text) if _NUMBER.fullmatch(text) else None


@dataclass(frozen=True)
class Numbers(Scale):
    """Decimal or hexadecimal numbers, with no unit."""

    unit: str = ""

    def why_not(self, text: str) -> str | None:
        return f"it is a number{self.unit and ' of '}{self.unit}, with no unit" if _number(text) is None else None

    def why_no_bound(self, text: str) -> str | None:
        return self.why_not(text)

    def is_same(self, text: str, found: Any) -> bool:
        return any(one == other for one, other in self.ordered(text, found))

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        pair = _number(text), _number(found)
        return [] if None in pair else [pair]

    def unit_of(self, *texts: str) -> str:
        return "µs" if self.unit == "microseconds" else self.unit


class Revisions(Scale):
    """A vendor's versions, such as `2.14.1` or `4.40 0x8001c967`. A bound is compared with the first dotted numbers."""

    def why_no_bound(self, text: str) -> str | None:
        return None if re.fullmatch(r"\d{1,30}(\.\d{1,30})*", text) else "a bound is numbers with dots, such as 2.14"

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        if not (numbers := re.search(r"\d{1,30}(\.\d{1,30})+|^\d{1,30}$", found)):
            return []
        bound, has = ([int(each) for each in version.split(".")] for version in (text, numbers[0]))
        return [(bound, (has + [0] * len(bound))[: len(bound)])]


class CpuLists(Names):
    def why_not(self, text: str) -> str | None:
        with suppress(ValueError):
            if parse_list(text):
                return None
        return "it is a list of CPUs, such as 0-1"

    def is_same(self, text: str, found: Any) -> bool:
        return parse_list(text) == parse_list(found)
