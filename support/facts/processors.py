"""A node's CPUs, cores, sockets and NUMA nodes."""

import re
from contextlib import suppress
from typing import Any

from support.cpu.cpulist import parse_list
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Rows, has_values, pairs_in
from support.facts.values import Scale, Wanted
from support.matchers.base import Expectation
from support.step_data import Table

COLUMNS = Table(required=("property", "value"))


class Counts(Scale):
    """Whole numbers. A bound must hold for each of several, as a hybrid processor has `1 or 2` threads per core."""

    def why_not(self, text: str) -> str | None:
        return None if re.fullmatch(r"\d+( or \d+)*", text) else "it is not a whole number"

    def why_no_bound(self, text: str) -> str | None:
        return None if text.isdecimal() else "it is not a whole number"

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        return [(int(text), int(each)) for each in found.split(" or ")]


class _OnlineCpus(Counts):
    """A list of CPUs, or their number."""

    def why_not(self, text: str) -> str | None:
        with suppress(ValueError):
            if not re.search(r"\d{6}", text) and parse_list(text):
                return None
        return "it is neither a number of CPUs nor a list such as 0-11"

    def is_same(self, text: str, found: Any) -> bool:
        is_count = text.isdecimal() and int(text) > 0
        return int(text) == len(parse_list(found)) if is_count else parse_list(text) == parse_list(found)

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        return [(int(text), len(parse_list(found)))]


PROPERTIES = {"online CPUs": _OnlineCpus()} | dict.fromkeys(
    ("sockets", "NUMA nodes", "cores", "threads per core"), Counts()
)


def has_processors(rows: Rows) -> Expectation[NodeConfiguration]:
    wanted = {key: Wanted.of(text, PROPERTIES[key], key) for key, text in pairs_in(rows, COLUMNS, PROPERTIES).items()}
    return has_values("count", lambda node: node.processors, wanted)


PROCESSORS = Fact("Processors", "these processors", COLUMNS, has_processors, lambda node: node.processors.items())
