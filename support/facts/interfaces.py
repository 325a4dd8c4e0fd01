"""The network interfaces in a node's own namespace."""

import glob
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from support.cpu.cpulist import Cpus, format_list, parse_mask, union
from support.errors import NotCaptured, NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.inventory import Inventory
from support.facts.scales import CpuLists, Names, Numbers, Revisions
from support.node.tuning import NET, RECORDS, Tuning

_MASKS = {"rx": "rps_cpus", "tx": "xps_cpus"}
_QUERIES = (
    *("links", "queues", f"{NET}/*/mtu", f"{NET}/*/device/sriov_numvfs"),
    *(f"{NET}/*/queues/{way}-*/{name}" for way, name in _MASKS.items()),
)


@dataclass(frozen=True)
class Interface:
    node: NodeConfiguration
    name: str

    def __str__(self) -> str:
        return self.name

    @property
    def _tuning(self) -> Tuning:
        return self.node.tuning(*_QUERIES)

    def file(self, name: str) -> str | None:
        return self._tuning.text(f"{NET}/{self.name}/{name}")

    def link(self, name: str) -> str | None:
        return self._tuning.links.get(f"{NET}/{self.name}/{name}")

    def driver(self) -> str | None:
        return self._tuning.driver(f"{NET}/{self.name}/device")

    def firmware(self) -> str | None:
        if (version := self.node.tuning("firmware").pairs("firmware").get(self.name)) is None:
            raise NotRun(f"`ethtool -i {self.name}` on {self.node.name} has not told its firmware")
        return None if version in ("", "N/A") else version

    def queues(self, way: str) -> list[str]:
        if not (found := self._tuning.queues.get((self.name, way))):
            raise NotCaptured(RECORDS["queues"])
        return found

    def steered(self, way: str) -> Cpus:
        """Return the CPUs in any queue's mask. The kernel refuses to give the XPS mask of an only queue."""
        queues = self.queues(way)
        read = self._tuning.known_text if way == "tx" and len(queues) == 1 else self._tuning.text
        return union(parse_mask(read(f"{queue}/{_MASKS[way]}") or "0") for queue in queues)


def _named(node: NodeConfiguration, pattern: str) -> list[Interface]:
    tuning = node.tuning(*_QUERIES)
    names = [found[1] for path in tuning.links if (found := re.fullmatch(f"{NET}/([^/]+)", path))]
    if not names:
        raise NotCaptured(NET)
    if not (chosen := [name for name in names if fnmatchcase(name, pattern)]) and "lo" not in names:
        raise NotCaptured(f"{NET}/{pattern}")  # This copy has only some of them.
    return [Interface(node, name) for name in chosen]


def steered_cpus(node: NodeConfiguration) -> Cpus:
    """Return the CPUs to which any interface hands received packets."""
    return union(each.steered("rx") for each in (*_named(node, "lo"), *_named(node, "*")))


def _cards(node: NodeConfiguration) -> list[Interface]:
    """VFs are left out, since they move into pods."""
    return [each for each in _named(node, "*") if each.link("device") and not each.link("device/physfn")]


INTERFACES = Inventory[Interface](
    "interface",
    _named,
    lambda name: "a name has no space or slash" if re.search(r"[\s/]", name) else None,
    _PROPERTIES := {
        "driver": (Names(), Interface.driver),
        "firmware": (Revisions(), Interface.firmware),
        "VFs": (Numbers(), lambda it: it.file("device/sriov_numvfs")),
        "MTU": (Numbers(), lambda it: it.file("mtu")),
        "receive queues": (Numbers(), lambda it: str(len(it.queues("rx")))),
        "transmit queues": (Numbers(), lambda it: str(len(it.queues("tx")))),
        "RPS CPUs": (CpuLists(), lambda it: format_list(it.steered("rx")) or None),
        "XPS CPUs": (CpuLists(), lambda it: format_list(it.steered("tx")) or None),
    },
    lambda node: {glob.escape(each.name): _PROPERTIES for each in _cards(node)},
).fact("Network interfaces", "these network interfaces")
