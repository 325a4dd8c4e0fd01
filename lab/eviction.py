"""Keeps the cache within its size, by removing the entries that have gone unused for longest."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lab import cache, locks, paths
from lab.commands import run
from lab.errors import LabError
from lab.progress import say

VARIABLE = "NODESPEC_LAB_CACHE_SIZE"
USUAL_LIMIT = "20G"
UNITS = {"M": 2**20, "G": 2**30, "T": 2**40}


@dataclass(frozen=True)
class Entry:
    """A folder of the cache, and what its record tells."""

    folder: Path
    built: int
    used: int
    bases: list[str] | None  # None if it has no record.

    def needs(self, other: "Entry") -> bool:
        """An entry without a record may have been built on any that is older."""
        return other.built < self.built if self.bases is None else other.folder.name in self.bases


def limit() -> int:
    """Return the size of the cache, in bytes."""
    text = os.environ.get(VARIABLE) or USUAL_LIMIT
    if not (match := re.fullmatch(r"(\d+)([MGT])(?:i|iB|B)?", text, re.IGNORECASE)):
        raise LabError(f"{VARIABLE}: {text!r} is not a size such as {USUAL_LIMIT} or 500M")
    return int(match[1]) * UNITS[match[2].upper()]


def trim(most: int) -> None:
    """Remove entries until the rest take `most` bytes, or until all that are left are in use or needed by another."""
    with locks.holding(cache.record_of("eviction")):
        sizes = {entry.folder: _size(entry.folder) for entry in _entries()}
        while sum(sizes.values()) > most:
            by_age = sorted((entry for entry in _entries() if entry.folder in sizes), key=lambda entry: entry.used)
            if not (removed := next(filter(_remove, by_age), None)):
                say(f"the cache keeps {sum(sizes.values()) >> 20}M, more than {VARIABLE}, since all of it is needed")
                return
            say(f"evicted {removed.folder.name} from the cache, to free {sizes.pop(removed.folder) >> 20}M")


def _remove(entry: Entry) -> bool:
    """Remove the entry unless it is in use or needed. Whoever builds on it holds it, so none can come to need it."""
    with locks.if_free(
        cache.record_of(entry.folder.stem if _is_partial(entry.folder) else entry.folder.name)
    ) as is_free:
        if not (is_free and entry.folder.exists()):
            return False
        if _is_partial(entry.folder):
            shutil.rmtree(entry.folder)
            return True
        if any(other.needs(entry) for other in _entries()):
            return False
        # Under another name first, so that no half of an entry is ever taken for the whole.
        shutil.rmtree(doomed := cache.partial_of(entry.folder), ignore_errors=True)
        shutil.rmtree(entry.folder.rename(doomed))
        return True


def _entries() -> Iterator[Entry]:
    for folder in paths.cache_folder().iterdir():
        if not cache.NAMES.fullmatch(folder.name) or folder.is_symlink():
            continue
        try:
            built = folder.stat().st_mtime_ns
        except FileNotFoundError:
            continue  # A build has just ended.
        record = cache.record_of(folder.name)
        if _is_partial(folder):
            yield Entry(folder, built, 0, [])
        elif record.exists() and (bases := record.read_text()):
            yield Entry(folder, built, record.stat().st_mtime_ns, json.loads(bases))
        else:
            yield Entry(folder, built, built, None)


def _is_partial(folder: Path) -> bool:
    return folder.suffix == cache.PARTIAL


def _size(folder: Path) -> int:
    # du complains of the files that a running build removes, and still prints the sum.
    told = run(["sh", "-c", 'du -sk "$1" || true', "sh", folder], failure=f"cannot measure {folder}")
    return int(told.partition("\t")[0] or 0) * 1024
