"""A probe: a script that reads files on a node, and the function that parses what it prints."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from support.node.files import NodeFiles

T = TypeVar("T")
SCRIPTS = Path(__file__).with_name("probes")


@dataclass(frozen=True)
class Probe(Generic[T]):
    """A read-only script, which runs after probes/library.sh, and the parser of its output.

    To run it, pass it to a `read`, or name it in a check. $1 is the kubelet's root folder, and $2 to $4 are its
    --config, its --config-dir and its systemd unit. No two probes of one reading may print the same path.
    """

    script: Path | str  # A file, or the script itself.
    parse: Callable[[NodeFiles], T]

    @property
    def text(self) -> str:
        return self.script.read_text() if isinstance(self.script, Path) else f"{self.script}\n"

    @property
    def name(self) -> str:
        """By which a capture says that it has the probe's output. A script without a file has only its text."""
        return self.script.stem if isinstance(self.script, Path) else self.script

    def of(self, files: NodeFiles) -> T:
        """Return the probe's parsed result from this reading. Each reading is parsed only once."""
        return files.parsed(self.parse)


AnyProbe = Probe[Any]
