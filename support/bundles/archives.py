"""Reads a tar or zip archive in place, and refuses one that is cut short or too large."""

import bz2
import gzip
import lzma
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, cast

from support.bundles.storage import MIB, MOST_FILES, MOST_IN_A_FILE, MOST_UNPACKED, Entry
from support.errors import BadInput

SUFFIXES = (".tar", ".tgz", ".tar.gz", ".txz", ".tar.xz", ".tbz2", ".tar.bz2", ".zip")
# To go back in a compressed tar takes a pass from its start, so files are kept in memory as they pass, up to this.
MOST_KEPT = 128 * MIB
LONGEST_PATH = 4096
DEEPEST = 64
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}
_DAMAGE = (EOFError, OSError, ValueError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_UNPACK = "Unpack it, and give the folder"
Opener = Callable[[], IO[bytes] | None]


class Archive:
    """The index of an archive. A name with `..` or a leading slash counts from the archive's top."""

    def __init__(self, file: IO[bytes], title: str) -> None:
        """Go through the archive once. Raises BadInput."""
        self._title = title
        self._entries = {"": Entry(stat.S_IFDIR)}
        self._names: dict[str, list[str]] = defaultdict(list)
        self._contents: dict[str, bytes | Opener] = {}
        self._count = self._unpacked = 0
        with self._refusing_damage():
            start = file.read(tarfile.BLOCKSIZE)
            file.seek(0)
            if start.startswith(b"PK"):
                self._index_zip(file)
            elif opener := next((each for magic, each in _DECOMPRESSORS.items() if start.startswith(magic)), None):
                self._index_tar(opener(file))
            else:
                self._index_tar(file)

    def entry(self, path: str) -> Entry | None:
        return self._entries.get(path)

    def names(self, folder: str) -> list[str]:
        return self._names.get(folder, [])

    def content(self, path: str, most: int) -> bytes | None:
        if isinstance(kept := self._contents[path], bytes):
            return kept[:most]
        with self._refusing_damage():
            return file.read(min(most, self._entries[path].size)) if (file := kept()) else None

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise BadInput(f"{self._title} is cut short or damaged: {error}") from None
        except RuntimeError as error:  # A password, an unknown compression, or headers without end.
            raise BadInput(f"{self._title} cannot be read: {error}") from None

    def _index_tar(self, file: IO[bytes]) -> None:
        if (start := file.read(tarfile.BLOCKSIZE))[257:262] != b"ustar":
            what = "is not a tar or zip archive" if start.strip(b"\0") else "is empty"
            raise BadInput(f"{self._title} {what}. Give a folder, or a .tar, .tgz, .tar.xz, .tar.bz2 or .zip")
        file.seek(0)
        stream = _Guarded(file)
        archive, room = tarfile.TarFile(fileobj=cast(IO[bytes], stream)), MOST_KEPT
        for member in archive:
            kind = stat.S_IFDIR if member.isdir() else stat.S_IFLNK if member.issym() else 0
            entry = Entry(kind or stat.S_IFREG | member.mode & 0o777, member.size, member.linkname)
            self._count_in(member.size)
            if member.islnk() and (first := _inside(member.linkname)) in self._contents:
                self._add(member.name, self._entries[first], self._contents[first])
            elif member.isfile() and member.size <= min(room, MOST_IN_A_FILE) and not _is_log(member.name):
                room -= member.size
                self._add(member.name, entry, cast(IO[bytes], archive.extractfile(member)).read())
            elif kind or member.isfile():
                self._add(member.name, entry, partial(archive.extractfile, member))
            if stream.tell() > MOST_UNPACKED:
                self._count_in(MOST_UNPACKED)
        # tarfile takes a broken or a missing header for the end. And a checksum is checked only at the stream's end.
        if stream.latest != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it lacks the mark of its end")
        while rest := file.read(MIB):
            self._count_in(len(rest))

    def _index_zip(self, file: IO[bytes]) -> None:
        archive = zipfile.ZipFile(file)
        for member in archive.infolist():
            self._count_in(member.file_size)
        for member in archive.infolist():
            mode = member.external_attr >> 16
            if member.is_dir():
                entry = Entry(stat.S_IFDIR)
            elif stat.S_ISLNK(mode):
                entry = Entry(stat.S_IFLNK, target=archive.open(member).read(LONGEST_PATH).decode(errors="replace"))
            else:
                entry = Entry(stat.S_IFREG | mode & 0o777, member.file_size)
            self._add(member.filename, entry, partial(archive.open, member))

    def _count_in(self, size: int) -> None:
        self._count, self._unpacked = self._count + 1, self._unpacked + size
        if size < 0:
            raise ValueError("a file has a negative size")
        if max(self._count, len(self._entries)) > MOST_FILES:
            raise BadInput(f"{self._title} has more than {MOST_FILES:,} files. {_UNPACK}")
        if self._unpacked > MOST_UNPACKED:
            raise BadInput(f"{self._title} unpacks to more than {MOST_UNPACKED // MIB // 1024} GiB. {_UNPACK}")

    def _add(self, name: str, entry: Entry, content: bytes | Opener) -> None:
        if max(len(name), len(entry.target)) > LONGEST_PATH or name.count("/") > DEEPEST:
            raise ValueError(f"a path has more than {LONGEST_PATH} characters or {DEEPEST} levels")
        if not (path := _inside(name)):
            return
        if path not in self._entries:
            folder, _, last = path.rpartition("/")
            if folder not in self._entries:
                self._add(folder, Entry(stat.S_IFDIR), b"")
            self._names[folder].append(last)
        self._entries[path], self._contents[path] = entry, content
        if len(self._entries) > MOST_FILES:
            self._count_in(0)


class _Guarded:
    """A stream that remembers its latest read, and refuses a huge one: tarfile reads any header whole."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.latest = file, b""
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 2 * MOST_IN_A_FILE:
            raise ValueError(f"a header claims {size:,} bytes")
        self.latest = self._file.read(size)
        return self.latest


def _inside(name: str) -> str:
    return posixpath.normpath(f"/{name}").lstrip("/")


def _is_log(name: str) -> bool:
    return name.endswith(".log") or any(each in name for each in ("/log/", "logs/", "_logs_", "/journalctl"))
