"""Where a bundle's files lie, and how much of them is read. An archive is never unpacked to disk."""

import io
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from support.errors import BadInput

MIB = 1024 * 1024
MOST_FILES = 250_000  # In one archive, or matched by one pattern.
MOST_UNPACKED = 4096 * MIB  # Of one archive.
MOST_IN_A_FILE = 64 * MIB  # Of a file that is read.
MOST_READ = 512 * MIB  # Of all files that are read of one node.


class Entry(NamedTuple):
    """A file, folder or link, as lstat shows it."""

    mode: int
    size: int = 0
    target: str = ""  # Of a symbolic link.


class Storage(Protocol):
    """A folder or an archive. A path is relative, and only its last name may be a link."""

    def entry(self, path: str) -> Entry | None: ...

    def names(self, folder: str) -> list[str]: ...

    def content(self, path: str, most: int) -> bytes | None:
        """Return at most so many bytes of a regular file, or None if it cannot be read."""


class Folder:
    """A folder on this machine."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def entry(self, path: str) -> Entry | None:
        file = self._path / path
        with suppress(OSError, ValueError):
            found = file.stat(follow_symlinks=not path)
            target = str(file.readlink()) if stat.S_ISLNK(found.st_mode) else ""
            return Entry(found.st_mode, found.st_size, target)
        return None

    def names(self, folder: str) -> list[str]:
        try:
            return [each.name for each in (self._path / folder).iterdir()]
        except (FileNotFoundError, ProcessLookupError):
            return []
        except OSError as error:
            raise BadInput(f"cannot read {error.filename}: {error.strerror}") from None

    def content(self, path: str, most: int) -> bytes | None:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with suppress(OSError), os.fdopen(os.open(self._path / path, flags), "rb") as file:
            start = file.read(min(most, 4096)) or b""  # Most files end here, and need no larger buffer.
            return start + (file.read(most - 4096) or b"") if len(start) == 4096 else start
        return None


class SharedFile(io.RawIOBase):
    """A file whose position is this process's own, so that forked processes can read it side by side."""

    def __init__(self, path: Path) -> None:
        self._file, self._position = path.open("rb", buffering=0), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        start = (0, self._position, os.fstat(self._file.fileno()).st_size)[whence]
        self._position = self._file.seek(start + offset)  # That refuses a negative one.
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self._file.fileno(), [buffer], self._position)
        self._position += count
        return count
