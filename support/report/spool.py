"""Keeps the results and views of a large report in a temporary file, so that memory holds only what sorts them."""

import hashlib
import json
import os
import sys
import tempfile
import weakref
from functools import lru_cache
from typing import Any, cast

from pydantic import BaseModel

from support.report.model import Result
from support.report.view import NodeView

# The fields of a result that are the same on most nodes. Each combination of their values is in memory once.
_WRITTEN = {"id", "case", "name", "subject", "own", "location", "tags", "feature", "rule"}
COMMON = _WRITTEN | {"outcome", "applies", "waivers", "reason", "kubelet"}


class Spool:
    """A temporary file of records. What it returns for a record reads like that record, and must not be changed."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  It lasts as long as any of its records.
        weakref.finalize(self, self._file.close)
        self._common: dict[bytes, dict[str, Any]] = {}
        self._end = 0

    def result(self, result: Result) -> Result:
        data = result.model_dump(mode="json")
        names = [name for name, value in data.items() if name in COMMON or value in ([], {}, None)]
        key = hashlib.sha256(_encoded({name: data[name] for name in names})).digest()
        if key not in self._common:
            self._common[key] = {name: getattr(result, name) for name in names}
        node = result.node and sys.intern(result.node)
        return cast(Result, _Spooled(self._write(Result, _encoded(data)), self._common[key], node, result.seconds))

    def view(self, view: NodeView) -> NodeView:
        return self.view_of_json(view.name, json_of(view))

    def view_of_json(self, name: str, content: bytes) -> NodeView:
        return cast(NodeView, _Spooled(self._write(NodeView, content), {"name": name}))

    def read(self, start: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, start)

    def _write(self, model: type[BaseModel], content: bytes) -> "_Place":
        place = self, model, self._end, len(content)
        self._file.write(content)
        self._file.flush()
        self._end += len(content)
        return place


_Place = tuple[Spool, type[BaseModel], int, int]


class _Spooled:
    """A record in a spool. A field that is not among the common ones is read from the file."""

    __slots__ = ("common", "node", "place", "seconds")

    def __init__(self, place: _Place, common: dict[str, Any], node: str | None = None, seconds: float = 0) -> None:
        self.place, self.common, self.node, self.seconds = place, common, node, seconds

    def __getattr__(self, name: str) -> Any:
        return self.common[name] if name in self.common else getattr(_loaded(self.place), name)


@lru_cache(maxsize=1)
def _loaded(place: _Place) -> BaseModel:
    spool, model, start, size = place
    return model.model_validate(json.loads(spool.read(start, size)))


def json_of(record: BaseModel | _Spooled) -> bytes:
    """Return a record as one line of JSON, whether or not it is in a spool."""
    if isinstance(record, _Spooled):
        spool, _, start, size = record.place
        return spool.read(start, size)
    return _encoded(record.model_dump(mode="json"))


def _encoded(data: object) -> bytes:
    # Undecodable bytes in a log arrive as lone surrogates. Their escapes are also valid JSON.
    return json.dumps(data, ensure_ascii=False).encode(errors="backslashreplace")
