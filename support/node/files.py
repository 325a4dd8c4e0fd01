"""The files read from a node."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from support import redaction
from support.errors import NotCaptured, SuiteError
from support.flags import kernel_words
from support.node.parts import Part

T = TypeVar("T")
_COMMAND_LINE = re.compile(r"/proc/(\d+/)?cmdline")


class NodeFiles:
    """One reading of a node: the contents of the files that one exec has printed, by path.

    A command line has one word on each line, with its secrets redacted.
    """

    lacks: frozenset[Part] = frozenset()  # Only a bundle lacks any.

    def __init__(self, dump: str) -> None:
        self._lines: dict[str, list[str]] = {}
        self._parsed: dict[object, Any] = {}
        for record in dump.splitlines():
            path, tab, line = record.partition("\t")
            if tab:
                self._lines.setdefault(path, []).append(line)
        for path in filter(_COMMAND_LINE.fullmatch, self._lines):
            words = kernel_words(self[path]) if path == "/proc/cmdline" else self._lines[path]
            self._lines[path] = redaction.command_line(words)

    @property
    def dump(self) -> str:
        """The reading as text, in the form in which it was printed."""
        return "".join(f"{path}\t{line}\n" for path, lines in self._lines.items() for line in lines)

    def require(self, part: Part) -> None:
        """Raise NotCaptured if the files come from a bundle that does not hold this part."""
        if part in self.lacks:
            raise NotCaptured(part.value)

    def words(self, path: str) -> list[str]:
        """Return the words of a command line. Raises SuiteError if it was not read."""
        return list(self._lines[path]) if self[path] else []

    @property
    def paths(self) -> list[str]:
        return list(self._lines)

    def get(self, path: str) -> str | None:
        return "\n".join(self._lines[path]) if path in self._lines else None

    def __getitem__(self, path: str) -> str:
        text = self.get(path)
        if text is None:
            raise SuiteError(f"cannot read {path} on the node")
        return text

    def fields(self, path: str, separator: str | None = None) -> dict[str, str]:
        """Return a file of name and value lines as a dict, which is empty if the file is missing."""
        pairs = (line.split(separator, 1) for line in self._lines.get(path, []))
        return {pair[0].strip(): pair[1].strip() for pair in pairs if len(pair) == 2}

    def parsed(self, parse: Callable[["NodeFiles"], T]) -> T:
        """Return `parse(self)`, cached for each `parse` function."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        found: T = self._parsed[parse]
        return found

    def numbers(self, pattern: str) -> Iterator[int]:
        """Yield the number that the pattern's first group captures in each matching path."""
        return (int(found[1]) for path in self._lines if (found := re.fullmatch(pattern, path)))
