"""The files below one folder of a bundle. Links are followed as if that folder were the root, so none leads out."""

import io
import re
import stat
from fnmatch import fnmatchcase
from pathlib import Path

from support.bundles.archives import Archive
from support.bundles.storage import MIB, MOST_FILES, MOST_IN_A_FILE, MOST_READ, Entry, Folder, SharedFile, Storage
from support.errors import BadInput
from support.node.globs import has_wildcard

MOST_LINKS = 40  # In one path, as in Linux.
_UNPRINTABLE = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


class Tree:
    """A folder of a bundle. `title` names it in messages. A path may start with a slash, which means this folder."""

    def __init__(self, storage: Storage, title: str, root: str = "") -> None:
        self.title = title
        self._storage = storage
        self._root = root
        self._folders: dict[str, str | None] = {"": root}
        self._read = 0

    @classmethod
    def at(cls, path: Path) -> "Tree":
        """Open a folder or an archive. Raises BadInput."""
        try:
            if stat.S_ISDIR(mode := path.stat().st_mode):
                return cls(Folder(path), str(path))
            if not stat.S_ISREG(mode):
                raise BadInput(f"{path} is neither a folder nor a regular file. Save a pipe to a file first")
            return cls(Archive(io.BufferedReader(SharedFile(path)), str(path)), str(path))
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None

    def under(self, path: str) -> "Tree":
        """Return a folder, or the archive that a file holds, as a tree of its own. Raises BadInput."""
        title = f"{self.title}/{path}".rstrip("/")
        if self.is_folder(path):
            return Tree(self._storage, title, self._resolved(path) or "")
        if (content := self.content(path)) is None:
            raise BadInput(f"cannot read {title}")
        return Tree(Archive(io.BytesIO(content), title), title)

    def entry(self, path: str) -> Entry | None:
        """Return what the path leads to, or None if that is not in the tree."""
        return None if (real := self._resolved(path)) is None else self._storage.entry(real)

    def is_folder(self, path: str) -> bool:
        return bool((entry := self.entry(path)) and stat.S_ISDIR(entry.mode))

    def link(self, path: str) -> str:
        """Return the target of a symbolic link as it is written, or "" for anything else."""
        folder, _, name = path.rpartition("/")
        real = self._folder(folder)
        entry = None if real is None else self._storage.entry(f"{real}/{name}".lstrip("/"))
        return entry.target if entry and stat.S_ISLNK(entry.mode) and entry.target.isprintable() else ""

    def names(self, folder: str) -> list[str]:
        real = self._resolved(folder) if self.is_folder(folder) else None
        return [] if real is None else sorted(filter(str.isprintable, self._storage.names(real)))

    def glob(self, pattern: str) -> list[str]:
        """Return the paths that a shell's pattern matches, without a leading slash. Dangling links count."""
        found = [""]
        for part in pattern.strip("/").split("/"):
            folders, found = found, []
            for folder in folders:
                names = self.names(folder) if has_wildcard(part) else [part]
                found += (f"{folder}/{name}".lstrip("/") for name in names if fnmatchcase(name, part))
                if len(found) > MOST_FILES:
                    raise BadInput(f"{self.title} has more than {MOST_FILES:,} files like {pattern}")
        return [path for path in found if self.entry(path) or self.link(path)]

    def content(self, path: str) -> bytes | None:
        """Return a regular file's bytes, or None if the tree lacks it. Raises BadInput if it is too large."""
        real = self._resolved(path)
        if real is None or not ((entry := self._storage.entry(real)) and stat.S_ISREG(entry.mode)):
            return None
        content = self._storage.content(real, MOST_IN_A_FILE + 1) if entry.size <= MOST_IN_A_FILE else b""
        if max(entry.size, len(content or b"")) > MOST_IN_A_FILE:
            raise BadInput(f"{self.title}/{path.lstrip('/')} is larger than {MOST_IN_A_FILE // MIB} MiB")
        self._read += len(content or b"")
        if self._read > MOST_READ:
            raise BadInput(f"{self.title} has more than {MOST_READ // MIB} MiB in the files that describe a node")
        return content

    def text(self, path: str) -> str | None:
        """Return a file's text without its last newline, and without the NUL bytes with which sysfs files can end."""
        if (content := self.content(path)) is None:
            return None
        text = content.rstrip(b"\0").decode(errors="replace").replace("\r\n", "\n").replace("\0", "\n")
        return _UNPRINTABLE.sub("?", text).removesuffix("\n")

    def first_text(self, *patterns: str) -> str:
        """Return the text of the first matching file that has any, or ""."""
        texts = (self.text(path) for pattern in patterns for path in self.glob(pattern))
        return next(filter(None, texts), "")

    def _resolved(self, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        return None if (start := self._folder(folder)) is None else self._follow(start, name)

    def _folder(self, path: str) -> str | None:
        if path not in self._folders:
            self._folders[path] = self._follow(self._root, path)
        return self._folders[path]

    def _follow(self, real: str, path: str) -> str | None:
        """Return where in the storage a path leads from the folder `real`. The result has no link in it."""
        rest, links = path.split("/")[::-1], 0
        while rest:
            if (name := rest.pop()) == "..":
                real = real if real == self._root else real.rpartition("/")[0]
            elif name not in ("", "."):
                if not (entry := self._storage.entry(inner := f"{real}/{name}".lstrip("/"))):
                    return None
                if not stat.S_ISLNK(entry.mode):
                    real = inner
                elif (links := links + 1) > MOST_LINKS:
                    return None
                else:
                    rest += entry.target.split("/")[::-1]
                    real = self._root if entry.target.startswith("/") else real
        return real
