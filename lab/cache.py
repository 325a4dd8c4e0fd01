"""The build cache: folders that are built once, and named after a hash of their inputs."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from lab import locks, paths

PARTIAL = ".partial"
GO_MODULES = "go-modules"  # The one entry that grows, and has no hash.
NAMES = re.compile(rf"(.+-[0-9a-f]{{16}}|{GO_MODULES})({re.escape(PARTIAL)})?")

_in_use: dict[Path, TextIO] = {}  # The locked record of each entry that this process has asked for.


def digest(value: object) -> str:
    """Return a short hash of JSON-serializable data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder(name: str, inputs: object, build: Callable[[Path], object]) -> Path:
    """Return the cache folder for `inputs`, calling `build` to fill it if it does not exist.

    The folder gets its final name only once it is complete. It needs each entry whose name is among its inputs.
    """
    named = json.dumps(inputs)
    entry = use(f"{name}-{digest(inputs)}", sorted({base.name for base in _in_use if base.name in named}))
    with locks.holding(entry.parent / "locks" / entry.name):
        if not entry.exists():
            _build(entry, build)
    return entry


def use(name: str, bases: Sequence[str] = ()) -> Path:
    """Return the entry's path, and keep it from eviction while this process lives, and its bases while it exists."""
    record = record_of(name)
    if record not in _in_use or not record.exists():
        _in_use[record] = locks.share(record)
    record.write_text(json.dumps(list(bases)))  # The time of this write is that of its last use.
    return paths.cache_folder() / name


def descriptors() -> list[int]:
    """Return the descriptors by which a child process keeps the entries of this one from eviction."""
    return [record.fileno() for record in _in_use.values()]


def record_of(name: str) -> Path:
    """Return the file that lists the entry's bases, and on which each of its users has a shared lock."""
    return paths.cache_folder() / "records" / name


def partial_of(entry: Path) -> Path:
    return entry.with_name(entry.name + PARTIAL)


def _build(entry: Path, build: Callable[[Path], object]) -> None:
    partial = partial_of(entry)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        build(partial)
        partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
