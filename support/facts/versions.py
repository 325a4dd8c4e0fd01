"""The versions of a node's kubelet, runtime, kernel and operating system."""

import re
from typing import Any

from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Rows, has_values, pairs_in
from support.facts.values import EXACTLY, Scale, Wanted, stated
from support.matchers.base import Expectation
from support.step_data import Table

COLUMNS = Table(required=("component", "version"))
COMPONENTS = ("kubelet", "runtime", "kernel", "os")
# Such as `v1.34.3-eks-1`, `containerd://1.7.24`, `5.14.0-427.el9` or `Ubuntu 22.04.3 LTS`.
_VERSION = re.compile(r"(?P<name>.*?)(?P<mark>(?:://|^| |\()v?)(?P<numbers>\d+(?:[.-]\d+(?![a-z\d]))*)(?P<rest>.*)")


def _parts(text: str) -> tuple[str, tuple[int, ...], str]:
    """Return the name before a version's numbers, those numbers, and what follows them."""
    if not (found := _VERSION.fullmatch(text)):
        return text, (), ""
    return found["name"].strip().casefold(), tuple(map(int, re.split("[.-]", found["numbers"]))), found["rest"]


def _is_series(text: str) -> bool:
    """Return whether the text is a prefix that matches a series of versions, rather than a node's full version."""
    _, numbers, rest = _parts(text)
    return bool(numbers) and not rest and (len(numbers) < 3 or text[0].isdecimal())


class VersionScale(Scale):
    """Compares as many numbers as the table gives. A program's name before them must match the node's."""

    def why_not(self, text: str) -> str | None:
        if not text or re.search(r"\*|\.x$|^[~^]", text):
            return "write a version such as 1.34, which allows each 1.34.N"
        return None

    def why_no_bound(self, text: str) -> str | None:
        _, numbers, rest = _parts(text)
        return None if numbers and not rest else "a bound ends with its numbers, such as 6.6 or containerd://1.7"

    def includes(self, text: str, found: Any) -> bool:
        return any(bound == has for bound, has in self.ordered(text, found)) if _is_series(text) else text == found

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        (name, bound, _), (has_name, has, _) = _parts(text), _parts(found)
        return [(bound, (*has, *[0] * len(bound))[: len(bound)])] if has and name in ("", has_name) else []


def has_versions(rows: Rows) -> Expectation[NodeConfiguration]:
    pairs = pairs_in(rows, COLUMNS, COMPONENTS).items()
    wanted = {key: Wanted.of(text, VersionScale(), f"the version of the {key}") for key, text in pairs}
    return has_values("version", lambda node: node.versions, wanted, "version of the {}")


def _rows(node: NodeConfiguration) -> list[tuple[str, str]]:
    return [
        (key, f"{EXACTLY} {text}" if _is_series(text) else stated(text)) for key, text in node.versions.items() if text
    ]


VERSIONS = Fact("Versions", "these versions", COLUMNS, has_versions, _rows)
