"""What the probes would have printed on a node, and what of that its bundle lacks."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from support.bundles.damage import refusing_damage
from support.bundles.tree import Tree
from support.errors import NotCaptured
from support.node.files import NodeFiles
from support.node.parts import Part

T = TypeVar("T")
ONLY_ON_THE_NODE = "what only a probe on the node can read"


@dataclass
class Printout:
    """A reading's files while they are gathered from a bundle."""

    texts: dict[str, str] = field(default_factory=dict)  # By path, or by the name of a kind of record.
    missing: set[str] = field(default_factory=set)  # The paths that the node may have had.
    lacks: set[Part] = field(default_factory=set)
    unparsed: dict[object, str] = field(default_factory=dict)  # What is lacking, by the parser that needs it.

    def __or__(self, other: "Printout") -> "Printout":
        return Printout(
            self.texts | other.texts,
            self.missing | other.missing,
            self.lacks | other.lacks,
            self.unparsed | other.unparsed,
        )

    def copy(self, tree: Tree, *patterns: str) -> list[str]:
        """Print the files that match, and return their paths."""
        texts = {f"/{path}": tree.text(path) for pattern in patterns for path in tree.glob(pattern)}
        found = {path: text for path, text in texts.items() if text is not None}
        self.texts |= found
        return list(found)

    def copy_or_miss(self, tree: Tree, *paths: str) -> None:
        self.missing.update(f"/{path}" for path in paths if not self.copy(tree, path))

    def record(self, name: str, lines: list[str]) -> None:
        if lines:
            self.texts[name] = "\n".join(lines)

    def files(self) -> "BundleFiles":
        lines = (f"{path}\t{line}\n" for path, text in self.texts.items() for line in text.split("\n"))
        return BundleFiles("".join(lines), self.missing - self.texts.keys(), self.unparsed, self.lacks)


class BundleFiles(NodeFiles):
    """The files of a node in a bundle. To ask for one that was not captured raises NotCaptured."""

    def __init__(
        self,
        dump: str,
        missing: Container[str] = (),
        unparsed: Mapping[object, str] | None = None,
        lacks: Iterable[Part] = (),
    ) -> None:
        self._missing, self._unparsed, self.lacks = missing, unparsed or {}, frozenset(lacks)
        super().__init__(dump)

    def get(self, path: str) -> str | None:
        if path in self._missing:
            raise NotCaptured(path)
        return super().get(path)

    def fields(self, path: str, separator: str | None = None) -> dict[str, str]:
        if path in self._missing:
            raise NotCaptured(path)
        return super().fields(path, separator)

    def parsed(self, parse: Callable[[NodeFiles], T]) -> T:
        if what := self._unparsed.get(parse):
            raise NotCaptured(what)
        if parse in self._parsed:
            return super().parsed(parse)
        with refusing_damage():
            return super().parsed(parse)


def patterns_in(script: str) -> list[str]:
    """Return the patterns that a probe's script gives to `print_files`."""
    return " ".join(re.findall(r"\bprint_files (.*)", script.replace("\\\n", " "))).split()
