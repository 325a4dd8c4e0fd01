"""The checkout's files, apart from those that git ignores, and their digests. Each is read only once."""

import os
import subprocess
from pathlib import Path

from tests.proof.parts import CONSTANT, digest, parts_of

TOP = "."


class Checkout:
    def __init__(self, root):
        self.root = root
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = os.fsdecode(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout).split("\0")
        self.files = {name for name in listed if (root / name).is_file()}
        self._children = {}
        for file in map(Path, self.files):
            for path in (file, *file.parents[:-1]):
                self._children.setdefault(str(path.parent), set()).add(str(path))
        self._contents, self._parts, self._digests = {}, {}, {}

    def __contains__(self, path):
        return path in self.files or path in self._children

    def files_in(self, path):
        """Return the files at or below a path."""
        if path in self.files:
            return [path]
        return [file for child in sorted(self._children.get(path, ())) for file in self.files_in(child)]

    def whole(self, path):
        """Return the digest of a file, or of a folder with all that is in it, or of there being neither."""
        if path not in self._digests:
            files = [
                (file, os.access(self.root / file, os.X_OK), digest(self._content(file)))
                for file in self.files_in(path)
            ]
            self._digests[path] = digest(repr(files))
        return self._digests[path]

    def listing(self, folder):
        """Return the digest of the names in a folder. A new page is no new code or configuration."""
        return digest(repr(sorted(name for name in self._children.get(folder, ()) if not name.endswith(".md"))))

    def code(self, path, uses):
        """Return the digest of what matters in a Python file, to a test that makes these uses."""
        if path not in self.files:
            return None
        return digest(" ".join(part.digest for part in self._parts_of(path) if part.use is None or part.use in uses))

    def uses(self, calls, modules, files):
        """Return the calls, and the names in all code that ran. A template or a page can name a constant too."""
        parts = [part for path in modules for part in self._parts_of(path)]
        texts = (
            self._content(path).decode(errors="replace") for path in files & self.files if not path.endswith(".py")
        )
        uses = {None, *calls, *(name for text in texts for name in CONSTANT.findall(text))}
        while more := {name for part in parts if part.use in uses for name in part.names} - uses:
            uses |= more
        return uses - {None}

    def changed_since(self, moment, paths):
        """Return the files among these that were written or removed since then, even if they are the same again."""
        files = {file: self.root / file for path in paths for file in self.files_in(path)}
        return sorted(name for name, file in files.items() if not file.exists() or file.stat().st_ctime_ns >= moment)

    def _content(self, path):
        if path not in self._contents:
            file = self.root / path
            self._contents[path] = file.read_bytes() if file.exists() else b""
        return self._contents[path]

    def _parts_of(self, path):
        if path not in self._parts:
            self._parts[path] = parts_of(path, self._content(path))
        return self._parts[path]
