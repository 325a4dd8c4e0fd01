"""Reads YAML files that users write. Every scalar is read as text, so `true` and `010` stay as written."""

import difflib
from collections import ChainMap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from support.errors import BadInput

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
        return {name: value for name, value in given.items() if value is not None or name not in _fields(cls)}


class Document:
    """One YAML document of a user's file: its content, and the line number of each value for error messages."""

    def __init__(self, path: Path, root: yaml.Node | None) -> None:
        self.path = path
        self._lines: dict[tuple[str | int, ...], int] = {(): root.start_mark.line + 1 if root else 1}
        self.data = self._values(root, ()) if root else None

    def where(self, keys: KeyPath) -> str:
        """Return `file:line` for a key, or for its nearest parent if the key is missing."""
        keys = tuple(keys)
        return f"{self.path}:{self._lines[keys]}" if keys in self._lines else self.where(keys[:-1])

    def validated(self, model: type[Model], data: Any, under: KeyPath = ()) -> Model:
        """Return `data`, which stands at the key path `under`, as a model. Raises BadInput with the line at fault."""
        try:
            return model.model_validate(data)
        except ValidationError as error:
            keys, complaint = first_complaint(error, model)
            raise BadInput(f"{self.where((*under, *keys))}: {complaint}") from None

    def scalar(self, node: yaml.ScalarNode) -> Any:
        return None if node.tag.endswith(":null") else node.value

    def may_repeat(self, first: Any, second: Any) -> bool:
        """Return whether one mapping may give a key twice, with these values."""
        return False

    def _values(self, node: yaml.Node, keys: tuple[str | int, ...]) -> Any:
        if len(keys) > 20 or len(self._lines) > SIZE_LIMIT:
            raise BadInput(f"{self.where(keys)}: the values are nested, or repeated by aliases, without end")
        if isinstance(node, yaml.ScalarNode):
            return self.scalar(node)
        if isinstance(node, yaml.SequenceNode):
            self._lines.update({(*keys, i): item.start_mark.line + 1 for i, item in enumerate(node.value)})
            return [self._values(item, (*keys, i)) for i, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in node.value:
            name = str(key.value)
            self._lines[*keys, name] = key.start_mark.line + 1
            value = self._values(item, (*keys, name))
            if name in own and not self.may_repeat(own[name], value):
                raise BadInput(f"{self.where((*keys, name))}: {name} is given twice")
            sources = value if isinstance(value, list) else [value]
            if key.tag.endswith(":merge") and all(isinstance(each, dict) for each in sources):
                merged |= dict(ChainMap(*sources))
            else:
                own[name] = value
        return merged | own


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


def documents_in(path: Path, content: bytes) -> list[yaml.Node]:
    """Return the file's YAML documents, except the empty ones."""
    try:
        _refuse_tags(path, content)
        return [each for each in yaml.compose_all(content, yaml.SafeLoader) if not each.tag.endswith(":null")]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{path}:{line}: not valid YAML: {error.problem}{_unseen(content)}") from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise BadInput(f"{path}:{line}: not text in UTF-8") from None
    except RecursionError:
        raise BadInput(f"{path}:1: the values are nested too deeply") from None


def only_document(path: Path, content: bytes) -> yaml.Node | None:
    documents = documents_in(path, content)
    if documents[1:]:
        raise BadInput(f"{path}:{documents[1].start_mark.line + 1}: a second YAML document; join the two")
    return documents[0] if documents else None


def _refuse_tags(path: Path, content: bytes) -> None:
    """Raise BadInput for a YAML tag. A selector such as `!production, pool=telco` would lose its start to one."""
    for token in yaml.scan(content, yaml.SafeLoader):
        if isinstance(token, yaml.TagToken):
            line, tag = token.start_mark.line + 1, "".join(filter(None, token.value))
            raise BadInput(f"{path}:{line}: YAML takes {tag} for a tag: put the value in quotes")


def _unseen(content: bytes) -> str:
    """Return a hint that names the first line with a no-break space, or "". Text copied from the web can hide one."""
    lines = (number for number, line in enumerate(content.splitlines(), 1) if "\N{NO-BREAK SPACE}".encode() in line)
    return next((f"; line {number} has a no-break space" for number in lines), "")


def first_complaint(error: ValidationError, model: type[BaseModel]) -> tuple[KeyPath, str]:
    """Return the key that a model refused, and why. Prefer an unknown key, since it often explains the other errors."""
    detail = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    keys = detail["loc"]
    if detail["type"] == "extra_forbidden":
        return keys, f"unknown name {keys[-1]!r}{suggestion(str(keys[-1]), _names(model, keys[:-1]))}"
    reason = detail["msg"].removeprefix("Value error, ")
    found = f" (found {detail['input']!r})" if isinstance(detail["input"], str) else ""
    return keys, f"{'.'.join(str(key) for key in keys if key != '[key]')}: {reason[0].lower()}{reason[1:]}{found}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Return `; did you mean X?` for the known name closest to `typed`, or "" if none is close."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(typed.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[nearest[0]]}?" if nearest else ""


def _names(model: type[BaseModel], keys: KeyPath) -> list[str]:
    """Return the names that the model allows under this key path."""
    fields = _fields(model)
    for key in keys:
        if isinstance(key, str):
            fields = _fields(fields.get(key))
    return list(fields)


def _fields(annotation: Any) -> dict[str, Any]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {
            field.alias or field.serialization_alias or name: field.annotation
            for name, field in annotation.model_fields.items()
        }
    return {name: field for argument in get_args(annotation) for name, field in _fields(argument).items()}
