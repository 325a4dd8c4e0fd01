"""Reads YAML and JSON files that users write, and words their mistakes with the file and line."""

import base64
import difflib
import json
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from support.errors import BadInput
from support.yaml_parser import MOST_LEVELS, cause_of, go_scalar, nodes_in

SIZE_LIMIT = 1024 * 1024
Model = TypeVar("Model", bound=BaseModel)
KeyPath = Sequence[str | int]
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]  # Such as a label's value.


class Section(BaseModel):
    """The base model for a mapping in a user's file. Unknown keys are errors, and a blank value keeps its default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("expected lines of the form `name: value`")
        return {name: value for name, value in given.items() if value is not None or name not in fields_of(cls)}


class Document:
    """One YAML document of a user's file: its content, and the line number of each value for error messages.

    Every scalar is read as text, so `true` and `010` stay as written.
    """

    def __init__(self, path: Path, root: yaml.Node | None) -> None:
        self.path = path
        self._lines: dict[tuple[str | int, ...], int] = {(): root.start_mark.line + 1 if root else 1}
        self.data = self._values(root, ()) if root else None

    def where(self, keys: KeyPath) -> str:
        """Return `file:line` for a key, or for its nearest parent if the key is missing."""
        keys = tuple(keys)
        return f"{self.path}:{self._lines[keys]}" if keys in self._lines else self.where(keys[:-1])

    def validated(self, model: type[Model], data: Any, under: KeyPath = (), quote: bool = True) -> Model:
        """Return `data`, which stands at the key path `under`, as a model. Raises BadInput with the line at fault."""
        try:
            return model.model_validate(data)
        except ValidationError as error:
            keys, complaint = first_complaint(error, model, quote)
            raise BadInput(f"{self.where((*under, *keys))}: {complaint}") from None

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        return None if node.tag.endswith(":null") else node.value

    def _name(self, key: yaml.ScalarNode) -> str:
        return str(key.value)

    def _mapping(self, pairs: Iterable[tuple[str | None, Any]], keys: KeyPath) -> dict[str, Any]:
        """Return a mapping of the pairs. One without a name holds what `<<` merges in."""
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name, value in pairs:
            if name is None:
                merged |= value
            elif name in own:
                raise BadInput(f"{self.where((*keys, name))}: {name} is given twice")
            else:
                own[name] = value
        return merged | own

    def _values(self, node: yaml.Node, keys: tuple[str | int, ...]) -> Any:
        if len(keys) > MOST_LEVELS:  # By aliases.
            raise BadInput(f"{self.where(keys)}: the values are nested too deeply")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        if isinstance(node, yaml.SequenceNode):
            self._lines.update({(*keys, i): item.start_mark.line + 1 for i, item in enumerate(node.value)})
            return [self._values(item, (*keys, i)) for i, item in enumerate(node.value)]
        return self._mapping((self._pair(key, item, keys) for key, item in node.value), keys)

    def _pair(self, key: yaml.Node, item: yaml.Node, keys: tuple[str | int, ...]) -> tuple[str | None, Any]:
        line = key.start_mark.line + 1
        if isinstance(key, yaml.MappingNode):  # YAML takes {{ a }} for a mapping with a mapping as its key.
            raise BadInput(f"{self.path}:{line}: this is a template. Give what `helm template` makes of it")
        if not isinstance(key, yaml.ScalarNode):
            raise BadInput(f"{self.path}:{line}: expected a name before the colon, and not a list")
        name = self._name(key)
        self._lines[*keys, name] = line
        value = self._values(item, (*keys, name))
        if not key.tag.endswith(":merge"):
            return name, value
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(each, dict) for each in sources):
            raise BadInput(f"{self.path}:{line}: << takes a mapping, or a list of them")
        return None, dict(ChainMap(*sources))


class GoDocument(Document):
    """A document with the values that kubectl and the kubelet read from it."""

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        if node.tag.endswith(":binary"):
            try:
                return base64.b64decode(node.value).decode(errors="replace")
            except ValueError:
                raise BadInput(f"{self.path}:{node.start_mark.line + 1}: expected base64 after !!binary") from None
        return node.value if node.style else go_scalar(node.value)

    def _name(self, key: yaml.ScalarNode) -> str:
        name = self._scalar(key)
        return name if isinstance(name, str) else json.dumps(name)

    def _mapping(self, pairs: Iterable[tuple[str | None, Any]], keys: KeyPath) -> dict[str, Any]:
        """The last value of a name counts, also if `<<` brings it."""
        mapping: dict[str, Any] = {}
        for name, value in pairs:
            mapping |= value if name is None else {name: value}
        return mapping


class UserFile(Document):
    """A user's YAML file that holds one mapping."""

    def __init__(self, path: Path) -> None:
        self.content = content_of(path)
        super().__init__(path, only_document(path, self.content))
        self._lines[()] = 1
        if not isinstance(self.data, dict | None):
            raise BadInput(f"{path}:1: expected lines of the form `name: value`")
        self.values: dict[str, Any] = self.data or {}

    def parse(self, model: type[Model]) -> Model:
        return self.validated(model, self.values)


def content_of(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            content = stream.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    if len(content) > SIZE_LIMIT:
        raise BadInput(f"{path}:1: the file is larger than 1 MB")
    return content


def documents_in(path: Path, content: bytes, tags: bool = True) -> Iterator[yaml.Node]:
    """Yield the file's YAML documents, except the empty ones."""
    return (each for each in _roots_in(path, content, tags) if not each.tag.endswith(":null"))


def _roots_in(path: Path, content: bytes, tags: bool = True) -> Iterator[yaml.Node]:
    try:
        yield from nodes_in(content, tags)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{path}:{line}: {cause_of(error)}{_unseen(content)}") from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        cause = "a control character, as of a terminal's colours" if "control" in error.reason else "not text in UTF-8"
        raise BadInput(f"{path}:{line}: {cause}") from None


def only_document(path: Path, content: bytes) -> yaml.Node | None:
    """Return the file's one document. A tag is refused, since a selector such as `!production, a=b` would be one."""
    documents = list(documents_in(path, content, tags=False))
    if documents[1:]:
        raise BadInput(f"{path}:{documents[1].start_mark.line + 1}: a second YAML document; join the two")
    return documents[0] if documents else None


def go_values(path: Path, content: bytes) -> Any:
    """Return what a Go program reads from its configuration file: the first document. Raises BadInput."""
    return GoDocument(path, next(_roots_in(path, content), None)).data


def _unseen(content: bytes) -> str:
    """Return a hint that names the first line with a no-break space, or "". Text copied from the web can hide one."""
    lines = (number for number, line in enumerate(content.splitlines(), 1) if "\N{NO-BREAK SPACE}".encode() in line)
    return next((f"; line {number} has a no-break space" for number in lines), "")


def first_complaint(error: ValidationError, model: type[BaseModel], quote: bool = True) -> tuple[KeyPath, str]:
    """Return the key that a model refused, and why. Prefer an unknown key, since it often explains the other errors."""
    detail = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    keys = detail["loc"]
    if detail["type"] == "extra_forbidden":
        return keys, f"unknown name {keys[-1]!r}{suggestion(str(keys[-1]), _names(model, keys[:-1]))}"
    reason = detail["msg"].removeprefix("Value error, ")
    found = f" (found {detail['input']!r})" if quote and isinstance(detail["input"], str) else ""
    return keys, f"{'.'.join(str(key) for key in keys if key != '[key]')}: {reason[0].lower()}{reason[1:]}{found}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Return `; did you mean X?` for the known name closest to `typed`, or "" if none is close."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(typed.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[nearest[0]]}?" if nearest else ""


def _names(model: type[BaseModel], keys: KeyPath) -> list[str]:
    """Return the names that the model allows under this key path."""
    fields = fields_of(model)
    for key in keys:
        if isinstance(key, str):
            fields = fields_of(fields.get(key))
    return list(fields)


def fields_of(annotation: Any) -> dict[str, Any]:
    """Return the type of each field, by its name in a file, of the model that an annotation holds."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {
            field.serialization_alias or field.alias or name: field.annotation
            for name, field in annotation.model_fields.items()
        }
    return {name: field for argument in get_args(annotation) for name, field in fields_of(argument).items()}
