"""The objects in a manifest file, read as kubectl reads them, each with the lines that it came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from support.cluster.kinds import Object
from support.errors import BadInput
from support.userfile import Document, KeyPath, content_of, documents_in

_SWITCHES = dict.fromkeys(("y", "yes", "on", "true"), True) | dict.fromkeys(("n", "no", "off", "false"), False)
_INTEGER = re.compile(r"[-+]?(0x[\da-fA-F]+|0o?[0-7]+|0b[01]+|\d+)")
_DECIMAL = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d{1,2})?")
_TEXT_MAPS = ("labels", "annotations", "nodeSelector", "matchLabels", "data", "stringData")
_AMOUNTS = ("limits", "requests", "overhead", "sizeLimit", "divisor")  # The API takes a number for these too.


class _Typed(Document):
    """A document whose plain scalars have the types that Go's YAML library gives them."""

    def scalar(self, node: yaml.ScalarNode) -> Any:
        text = super().scalar(node)
        if node.style or text is None:
            return text
        if text.lower() in _SWITCHES and text in (text.lower(), text.upper(), text.capitalize()):
            return _SWITCHES[text.lower()]
        if _INTEGER.fullmatch(text):
            octal = re.fullmatch(r"[-+]?0[0-7]+", text)
            return int(text, 8 if octal else 10 if text.lstrip("+-").isdecimal() else 0)
        return float(text) if _DECIMAL.fullmatch(text) else text

    def may_repeat(self, first: Any, second: Any) -> bool:
        return bool(first == second)  # Helm's templates often write a label twice.


@dataclass(frozen=True, eq=False)
class Written:
    """An object as a file has it."""

    body: Object
    document: Document
    keys: KeyPath = ()  # Where it stands in the document, if that is a List.

    @property
    def kind(self) -> str:
        return str(self.body["kind"])

    @property
    def name(self) -> str:
        metadata = self.body["metadata"]
        return str(metadata.get("name") or metadata["generateName"].rstrip("-"))

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    def mistake(self, keys: KeyPath, text: str) -> BadInput:
        return BadInput(f"{self.document.where((*self.keys, *keys))}: {text}")


def objects_in(path: Path) -> Iterator[Written]:
    """Yield each object of the file. Raises BadInput for a document that is no Kubernetes object."""
    for root in documents_in(path, content_of(path)):
        if found := _template_in(root):
            line = found.start_mark.line + 1
            raise BadInput(f"{path}:{line}: this is a template. Give what `helm template` makes of it")
        document = _Typed(path, root)
        yield from _unpacked(document, _tidied(document.data), ())


def _template_in(node: yaml.Node, depth: int = 0) -> yaml.Node | None:
    """Return the first {{ ... }} near the top, which YAML takes for a mapping with a mapping as its key."""
    if not isinstance(node, yaml.MappingNode) or depth > 2:
        return None
    found = (key if isinstance(key, yaml.MappingNode) else _template_in(item, depth + 1) for key, item in node.value)
    return next(filter(None, found), None)


def _unpacked(document: Document, body: Any, keys: KeyPath) -> Iterator[Written]:
    written = Written(body, document, keys)
    if not isinstance(body, dict):
        raise written.mistake((), "expected a Kubernetes object, with apiVersion and kind")
    for key in ("apiVersion", "kind"):
        if not (isinstance(body.get(key), str) and body[key]):
            raise written.mistake((key,), f"the object has no {key}")
    if written.kind.endswith("List") and isinstance(body.get("items"), list):
        for number, item in enumerate(body["items"]):
            yield from _unpacked(document, item, (*keys, "items", number))
        return
    metadata = body.get("metadata")
    name = (metadata.get("name") or metadata.get("generateName")) if isinstance(metadata, dict) else None
    if not isinstance(name, str):
        raise written.mistake(("metadata", "name"), f"the {written.kind} has no metadata.name that is text")
    yield written


def _tidied(value: Any, key: str = "", parent: str = "") -> Any:
    """Drop the keys that have no value, and write amounts as text."""
    if isinstance(value, list):
        return [_tidied(item) for item in value]
    if isinstance(value, dict):
        if key in _TEXT_MAPS:
            return {name: "" if item is None else item for name, item in value.items()}
        return {name: _tidied(item, name, key) for name, item in value.items() if item is not None}
    return str(value) if type(value) in (int, float) and (key in _AMOUNTS or parent in _AMOUNTS) else value
