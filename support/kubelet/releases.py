"""The feature gates and the flags that the kubelet of each release takes. nodespec/release_table.py makes the table."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.kube.versions import Version, parse_version

TABLE = Path(__file__).with_name("releases.tsv")
ABSENT = "-"
# A gate is `on` or `off` by default, or locked. One that is only `known` is GA or deprecated, and hides its default.
_DEFAULTS = {"on": True, "off": False, "locked-on": True, "locked-off": False}


@dataclass(frozen=True)
class Release:
    """What the kubelet of one minor release knows."""

    version: Version  # Of the kubelet that was asked.
    gates: dict[str, str]
    flags: frozenset[str]

    def default(self, gate: str) -> bool | None:
        return _DEFAULTS.get(self.gates.get(gate, ABSENT))

    def takes(self, gate: str, on: bool) -> bool:
        return gate in self.gates and self.gates[gate] != ("locked-off" if on else "locked-on")


@cache
def releases() -> dict[int, Release]:
    """Return each release of the table by its minor version."""
    (_, *versions), *rows = (line.split("\t") for line in TABLE.read_text().splitlines())
    found = {}
    for column, version in enumerate(map(parse_version, versions), 1):
        known = {row[0]: row[column] for row in rows if row[column] != ABSENT}
        gates = {name: state for name, state in known.items() if not name.startswith("--")}
        found[version[1]] = Release(version, gates, frozenset(name[2:] for name in known.keys() - gates.keys()))
    return found
