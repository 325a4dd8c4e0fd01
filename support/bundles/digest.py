"""The SHA-256 of a bundle, by which a report says what it has judged."""

import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from support.bundles.storage import MIB, MOST_FILES, MOST_UNPACKED


class _NoDigest(Exception):
    """The folder cannot be read as a whole."""


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest_of(bundle: Path) -> str:
    """Return an archive's digest, or that of a folder's sorted list of files and links, or why there is none."""
    try:
        if not bundle.is_dir():
            return sha256_of(bundle)
        files = list(_bounded(_files_in(bundle, bundle.stat().st_dev)))  # Nothing is read until all are known.
        lines = (f"{_summary(path, found)}  ./{path.relative_to(bundle)}\0" for path, found in files)
        return hashlib.sha256(b"".join(sorted(map(os.fsencode, lines)))).hexdigest()
    except _NoDigest as reason:
        return f"none, since {reason}"
    except OSError as error:
        return f"none, since {error.filename} cannot be read: {error.strerror}"


def _files_in(root: Path, device: int) -> Iterator[tuple[Path, os.stat_result]]:
    folders = [root]
    while folders:
        for path in folders.pop().iterdir():
            if not stat.S_ISDIR((found := path.lstat()).st_mode):
                yield from [(path, found)] * (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode))
            elif found.st_dev != device:  # To read a live /proc could block, or take away the kernel's messages.
                raise _NoDigest(f"{path} is another file system")
            else:
                folders.append(path)


def _bounded(files: Iterator[tuple[Path, os.stat_result]]) -> Iterator[tuple[Path, os.stat_result]]:
    size = 0
    for count, (path, found) in enumerate(files, start=1):
        if (size := size + found.st_size) > MOST_UNPACKED or count > MOST_FILES:
            raise _NoDigest(f"it has more than {MOST_FILES:,} files or {MOST_UNPACKED // MIB} MiB")
        yield path, found


def _summary(path: Path, found: os.stat_result) -> str:
    return os.readlink(path) if stat.S_ISLNK(found.st_mode) else sha256_of(path)  # noqa: PTH115  As it is written.
