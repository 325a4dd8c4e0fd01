"""YAML files that people type. Every scalar is read as text, so `true` and `010` stay as written."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from support.errors import BadInput

SIZE_LIMIT = 1024 * 1024
Model = TypeVar("Model", bound=BaseModel)
KeyPath = Sequence[str | int]


class UserFile:
    """A file's values, and the line on which each stands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[tuple[str | int, ...], int] = {(): 1}
        root = self._compose()
        values = self._values(root, ()) if root else None
        if not isinstance(values, dict | None):
            raise BadInput(f"{path}:1: expected lines of the form `name: value`")
        self.values: dict[str, Any] = values or {}

    def where(self, keys: KeyPath) -> str:
        """File and line of a key, or of its nearest parent if it is missing."""
        keys = tuple(keys)
        return f"{self.path}:{self._lines[keys]}" if keys in self._lines else self.where(keys[:-1])

    def parse(self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.values)
        except ValidationError as error:
            keys, complaint = first_complaint(error, model)
            raise BadInput(f"{self.where(keys)}: {complaint}") from None

    def _compose(self) -> yaml.Node | None:
        try:
            with self.path.open("rb") as stream:
                content = stream.read(SIZE_LIMIT + 1)
            if len(content) > SIZE_LIMIT:
                raise BadInput(f"{self.path}:1: the file is larger than 1 MB")
            root: yaml.Node | None = yaml.compose(content, yaml.SafeLoader)
        except OSError as error:
            raise BadInput(f"cannot read {self.path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise BadInput(f"{self.path}:{line}: not valid YAML: {error.problem}") from None
        except yaml.YAMLError:
            raise BadInput(f"{self.path}:1: not a text file in UTF-8") from None
        return root

    def _values(self, node: yaml.Node, keys: tuple[str | int, ...]) -> Any:
        if len(keys) > 20 or len(self._lines) > SIZE_LIMIT:
            raise BadInput(f"{self.where(keys)}: the values are nested, or repeated by aliases, without end")
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            self._lines.update({(*keys, i): item.start_mark.line + 1 for i, item in enumerate(node.value)})
            return [self._values(item, (*keys, i)) for i, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in node.value:
            name = str(key.value)
            self._lines[*keys, name] = key.start_mark.line + 1
            if name in own:
                raise BadInput(f"{self.where((*keys, name))}: {name} is given twice")
            value = self._values(item, (*keys, name))
            if key.tag.endswith(":merge") and isinstance(value, dict):
                merged |= value
            else:
                own[name] = value
        return {name: value for name, value in (merged | own).items() if value is not None}


def first_complaint(error: ValidationError, model: type[BaseModel]) -> tuple[KeyPath, str]:
    """The key that a model refused, and why. An unknown name goes first: it often explains the rest."""
    detail = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    keys = detail["loc"]
    if detail["type"] == "extra_forbidden":
        return keys, f"unknown name {keys[-1]!r}{suggestion(str(keys[-1]), _names(model))}"
    reason = detail["msg"].removeprefix("Value error, ")
    found = f" (found {detail['input']!r})" if isinstance(detail["input"], str) else ""
    return keys, f"{'.'.join(map(str, keys))}: {reason[0].lower()}{reason[1:]}{found}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(typed.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[nearest[0]]}?" if nearest else ""


def _names(annotation: Any) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields.items()
        return [each for name, field in fields for each in (field.alias or name, *_names(field.annotation))]
    return [name for argument in get_args(annotation) for name in _names(argument)]
