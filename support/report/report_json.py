"""Writes and reads report.json, one result at a time."""

import io
import json
from collections.abc import Callable
from functools import partial
from typing import IO, Any, TypeVar

from pydantic import BaseModel, ValidationError

from support.errors import BadInput
from support.report.json_stream import read_object
from support.report.model import Report, Result
from support.report.spool import Spool, json_of
from support.report.view import NodeView

FORMAT = 1
Model = TypeVar("Model", bound=BaseModel)


def write(report: Report, file: IO[bytes]) -> None:
    """Write the report, with a line for each view and each result."""
    lists: dict[str, list[Any]] = {"views": report.views, "scenarios": report.scenarios}
    head = json.dumps(report.model_dump(mode="json", exclude=set(lists)), indent=2, ensure_ascii=False)
    file.write(head.removesuffix("\n}").encode(errors="backslashreplace"))
    for name, records in lists.items():
        file.write(f',\n  "{name}": ['.encode())
        for index, record in enumerate(records):
            file.write((b",\n    " if index else b"\n    ") + json_of(record))
        file.write(b"\n  ]" if records else b"]")
    file.write(b"\n}\n")


def read(file: "io.BufferedReader[Any]", name: str, spool: Spool | None = None) -> Report:
    """Read a report, and leave its results and views in the spool if there is one. Raises BadInput for a mistake."""
    mistakes: list[str] = []  # They wait for the end, since a newer format would explain them.

    def validated(model: type[Model], data: Any, *under: object) -> Model | None:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            mistakes.append(f"{'.'.join(map(str, (*under, *first['loc'])))}: {first['msg']}")
            return None

    def item(model: type[Model], keep: Callable[[Model], Model] | None, key: str, index: int, data: Any) -> Any:
        record = None if mistakes else validated(model, data, key, index)
        return keep(record) if record and keep else record

    converters = {
        "scenarios": partial(item, Result, spool.result if spool else None, "scenarios"),
        "views": partial(item, NodeView, spool.view if spool else None, "views"),
    }
    try:
        data = read_object(io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4])), converters)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}. Give a report.json or its folder.") from error
    _check_format(data, name)
    lists = {key: data.pop(key) for key in converters if isinstance(data.get(key), list)}
    report = validated(Report, data)
    if mistakes or not report:
        raise BadInput(f"{name} is not a nodespec report: {mistakes[-1]}.")
    return report.model_copy(update=lists)


def _check_format(data: object, name: str) -> None:
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise BadInput(
            f"{name} has format {data['format']}, and this nodespec reads format {FORMAT}. Upgrade nodespec."
        )
    if not isinstance(data, dict) or not {"format", "scenarios"} <= data.keys():
        raise BadInput(f'{name} is not a nodespec report: it needs the fields "format" and "scenarios".')
