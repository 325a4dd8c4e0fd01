"""The objects in a manifest file, read as kubectl reads them, each with the lines that it came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support.errors import BadInput
from support.kube.kinds import POD, Object
from support.userfile import Document, GoDocument, KeyPath, content_of, documents_in

_TEXT_MAPS = ("labels", "annotations", "nodeSelector", "matchLabels", "data", "stringData")
_AMOUNTS = ("limits", "requests", "overhead", "sizeLimit", "divisor")  # The API takes a number for these too.


@dataclass(frozen=True, eq=False)
class Written:
    """An object as it is written in a manifest file."""

    body: Object = field(repr=False)
    document: Document
    keys: KeyPath = ()  # Where it stands in the document, if that is a List.
    title: str = ""  # Of a pod template inside an object of a custom kind.

    @property
    def kind(self) -> str:
        return str(self.body["kind"])

    @property
    def name(self) -> str:
        metadata = self.body["metadata"]
        return str(metadata.get("name") or metadata["generateName"].rstrip("-"))

    def __str__(self) -> str:
        return self.title or f"{self.kind} {self.name}"

    def mistake(self, keys: KeyPath, text: str) -> BadInput:
        return BadInput(f"{self.document.where((*self.keys, *keys))}: {text}")


def objects_in(path: Path) -> Iterator[Written]:
    """Yield each object of the file. Raises BadInput for a document that is no Kubernetes object."""
    content = content_of(path)
    if not content.endswith(b"\n") and b"\0" not in content:
        content += b"\n"  # As kubectl does, so that a last `|` value ends with one.
    for root in documents_in(path, content):
        document = GoDocument(path, root)
        yield from _unpacked(document, _tidied(document.data), ())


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
        return ["" if item is None and key in ("command", "args") else _tidied(item) for item in value]
    if isinstance(value, dict):
        if key in _TEXT_MAPS:
            return {name: "" if item is None else item for name, item in value.items()}
        return {name: _tidied(item, name, key) for name, item in value.items() if item is not None}
    return str(value) if type(value) in (int, float) and (key in _AMOUNTS or parent in _AMOUNTS) else value


def pods_in(written: Written) -> Iterator[Written]:
    """Yield a Pod for each whole pod template in an object's spec, as in a LeaderWorkerSet or Volcano's Job."""
    found = list(_templates(written.body.get("spec"), ("spec",)))
    for keys, template in found:
        metadata = template.get("metadata", {})
        body = {
            "apiVersion": POD.api_version,
            "kind": "Pod",
            "metadata": metadata | {"name": written.name} if isinstance(metadata, dict) else metadata,
            "spec": template["spec"],
        }
        title = f"{written} ({'.'.join(map(str, keys[1:]))})" if found[1:] else str(written)
        yield Written(body, written.document, (*written.keys, *keys), title)


def _templates(value: Any, keys: KeyPath) -> Iterator[tuple[KeyPath, Object]]:
    if str(keys[-1]).lower().endswith("template") and _is_whole(value):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _templates(item, (*keys, key))


def _is_whole(template: Any) -> bool:
    """Return whether a template describes a pod. Some only amend the containers that an operator adds."""
    match template:
        case {"spec": {"containers": [_, *_] as containers}}:
            return all(isinstance(each, dict) and "name" in each and "image" in each for each in containers)
    return False
