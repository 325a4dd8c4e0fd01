"""The parser of YAML and JSON files: libyaml, of which the parser of kubectl and the kubelet is a port.

No error quotes the file, which may hold a secret.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import yaml
from yaml.composer import Composer

MOST_LEVELS = 100
MOST_REPEATED = 1024 * 1024
_PUNCTUATION = 10  # About the bytes that a value takes in a file besides its text.
_TYPED = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_ESCAPE = re.compile(rb"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_TAG = "YAML takes a leading ! for a tag: put the value in quotes"
_ALIAS = "YAML takes a leading * for an alias: put the value in quotes"
# Plainer words for some of libyaml's errors, by a part of their context or problem.
_CAUSES = {
    "a tag": _TAG,
    "tag handle": _TAG,
    "an alias": _ALIAS,
    "cannot start any token": "not valid YAML: indent with spaces, not tabs, and quote a leading @, % or `",
    "<document start>": "not valid YAML: expected a line with --- before the next object",
}
_WORDS = {
    spelling: value
    for words, value in (("y yes on true", True), ("n no off false", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.capitalize(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[-+]?(0x[\da-f]{1,16}|0o[0-7]{1,22}|0b[01]{1,64}|0|[1-9]\d{0,19})", re.ASCII | re.IGNORECASE)
_OCTAL = re.compile(r"[-+]?0[0-7]{1,22}")
_DECIMAL = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?", re.ASCII)


class _Refusal(yaml.MarkedYAMLError):
    """Valid YAML that nodespec refuses."""


class _Loader(Composer, yaml.CSafeLoader):
    """Builds nodes from libyaml's events. As in Go, an anchor may be defined again."""

    def __init__(self, content: bytes, tags: bool) -> None:
        yaml.CSafeLoader.__init__(self, content)
        Composer.__init__(self)
        self._tags = tags
        self._sizes: dict[yaml.Node, int] = {}  # Of each whole node that has an anchor, with its aliases expanded.
        self._level = self._written = self._repeated = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event: Any = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            self._count_alias(event)
            return super().compose_node(parent, index)
        if event.tag and not self._tags:
            raise _Refusal(None, None, _TAG, event.start_mark)
        if self._level == MOST_LEVELS:
            raise _Refusal(None, None, "the values are nested too deeply", event.start_mark)
        before = self._written + self._repeated
        self._written += _PUNCTUATION + len(getattr(event, "value", ""))
        self.anchors.pop(event.anchor, None)
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if event.anchor:
            self._sizes[node] = self._written + self._repeated - before
        if isinstance(node, yaml.ScalarNode) and event.tag:
            node.style = None if event.tag in _TYPED else '"'  # The tag says whether it is text, and not the quotes.
        return node

    def _count_alias(self, event: Any) -> None:
        if event.anchor not in self.anchors:
            raise _Refusal(None, None, _ALIAS, event.start_mark)
        if (node := self.anchors[event.anchor]) not in self._sizes:
            raise _Refusal(None, None, "an alias is inside its own anchor", event.start_mark)
        self._repeated += self._sizes[node]
        if self._repeated > MOST_REPEATED:
            raise _Refusal(None, None, "the file's aliases repeat more than 1 MB", event.start_mark)


def nodes_in(content: bytes, tags: bool = True) -> Iterator[yaml.Node]:
    """Yield the root of each document. Raises YAMLError, also for any tag unless `tags`."""
    loader = _Loader(_as_yaml(content), tags)
    while loader.check_node():
        if root := loader.get_node():
            yield root


def _as_yaml(content: bytes) -> bytes:
    """Spell in YAML, on the same lines, the two things that only JSON has: a stream of objects, and surrogate pairs."""
    if not content.lstrip().startswith(b"{"):
        return content
    content = re.sub(rb"(?<=\})(\r?\n)(?=\{)", rb"\1--- ", content)
    return _ESCAPE.sub(lambda pair: b"\\U%08x" % ord(json.loads(b'"%s"' % pair[1])) if pair[1] else pair[0], content)


def cause_of(error: yaml.MarkedYAMLError) -> str:
    if isinstance(error, _Refusal):
        return str(error.problem)
    known = (cause for sign, cause in _CAUSES.items() if sign in f"{error.context} {error.problem}")
    return next(known, f"not valid YAML: {error.problem}")


def go_scalar(text: str) -> str | int | float | bool | None:
    """Return the value that a scalar without quotes has once it is JSON, where 2.0 is 2.

    These are the types that kubectl and the kubelet give. They differ from PyYAML's.
    """
    if text in _WORDS:
        return _WORDS[text]
    digits = text if text.startswith("_") else text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _DECIMAL.fullmatch(digits) and math.isfinite(number := float(digits)):
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text
