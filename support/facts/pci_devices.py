"""A node's PCI devices: their drivers, their links, and the bridges above them."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from support.errors import BadInput, NotCaptured
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Remarks, node_with
from support.facts.inventory import COUNT, Inventory
from support.facts.scales import Choices, Names, Numbers
from support.findings import Observed
from support.matchers.base import Expectation
from support.node.tuning import PCI, RECORDS, Tuning
from support.report.text import some_names

_QUERIES = ("links", *(f"{PCI}/*/{name}" for name in ("class", "vendor", "device")))
_LINKS = (f"{PCI}/*/current_link_*", f"{PCI}/*/max_link_*")
_ID, _CLASS = r"[0-9a-f]{4}:([0-9a-f]{4}|\*)", r"class ([0-9a-f]{2}){1,3}"
_ADDRESS = r"[0-9a-f*?]+:[0-9a-f*?]+:[0-9a-f*?]+(\.[0-7*?]|(?<=\*))"
_PROFILED_CLASSES = ("02", "03", "0108", "0b40", "12")  # Network, display, NVMe, co-processors and accelerators.
_ACS_REDIRECTS = 0b11101  # Source validation, both redirects, and upstream forwarding.


@dataclass(frozen=True)
class Device:
    node: NodeConfiguration
    address: str

    def __str__(self) -> str:
        return self.address

    @property
    def _tuning(self) -> Tuning:
        return self.node.tuning(*_QUERIES)

    def code(self, name: str) -> str:
        return (self._tuning.text(f"{PCI}/{self.address}/{name}") or "").removeprefix("0x")

    @property
    def id(self) -> str:
        return f"{self.code('vendor')}:{self.code('device')}"

    @property
    def is_vf(self) -> bool:
        return bool(self._tuning.links.get(f"{PCI}/{self.address}/physfn"))

    def is_picked_by(self, name: str) -> bool:
        if re.fullmatch(_CLASS, name):
            return self.code("class").startswith(name.removeprefix("class ")) and not self.is_vf
        return fnmatchcase(self.id if re.fullmatch(_ID, name) else self.address, name)

    def driver(self) -> str | None:
        return self._tuning.driver(f"{PCI}/{self.address}")

    def measure(self, name: str) -> str | None:
        """Return a link's lanes or GT/s. A device without a link has no file, or one that says 0, 255 or Unknown."""
        found = re.match(r"\d+(\.\d+)?", self.node.tuning(*_LINKS).text(f"{PCI}/{self.address}/{name}") or "")
        return found[0].removesuffix(".0") if found and found[0] not in ("0", "63", "255") else None

    def link(self) -> str | None:
        pairs = [[self.measure(f"{when}_link_{what}") for when in ("current", "max")] for what in ("width", "speed")]
        if not all(most for _, most in pairs):
            return None
        return "full" if all(now == most for now, most in pairs) else "degraded"

    def bridges(self) -> list[str]:
        """Return the addresses of those above it, from the root port down."""
        if not (path := re.fullmatch(r".*/pci[0-9a-f]+:[0-9a-f]+/(.+)", self._tuning.links[f"{PCI}/{self.address}"])):
            raise NotCaptured(f"the path to {self.address}")
        return path[1].split("/")[:-1]

    def acs(self) -> str:
        """Return whether the ports above it that have ACS send its traffic with its peers through the root complex."""
        controls = self.node.tuning("acs").pairs("acs")
        if not controls.keys() >= set(bridges := self.bridges()):
            raise NotCaptured(RECORDS["acs"])
        states = {bool(int(controls[each]) & _ACS_REDIRECTS) for each in bridges if controls[each] != "none"}
        return "mixed" if len(states) > 1 else "on" if True in states else "off"


def _all(node: NodeConfiguration) -> list[Device]:
    tuning = node.tuning(*_QUERIES)
    addresses = [found[1] for path in tuning.links if (found := re.fullmatch(f"{PCI}/([^/]+)", path))]
    if not addresses and not tuning.is_whole(_QUERIES[1]):
        raise NotCaptured("the PCI devices")
    return [Device(node, address) for address in addresses]


def _picked(node: NodeConfiguration, name: str) -> list[Device]:
    return [each for each in _all(node) if each.is_picked_by(name.lower())]


def _why_no_name(name: str) -> str | None:
    if re.fullmatch(f"{_ID}|{_CLASS}|{_ADDRESS}", name.lower()):
        return None
    return "write its ids such as 8086:1593, its class such as `class 02`, or its address such as 0000:3b:00.*"


def shares_a_switch(name: str, other: str) -> Expectation[NodeConfiguration]:
    """Match a node on which each device of the first kind is below one PCIe switch with a device of the other."""
    for each in (name, other):
        if why := _why_no_name(each):
            raise BadInput(f"the device cannot be {each!r}: {why}")

    def complaints(node: NodeConfiguration) -> Remarks:
        def is_beside(one: Device, peer: Device) -> bool:
            switch = one.bridges()[:2]  # A root port, and the switch's upstream port.
            return one.address != peer.address and len(one.bridges()) > 2 and peer.bridges()[:2] == switch

        devices, peers = _picked(node, name), _picked(node, other)
        if not devices:
            yield f"has no device {name}"
        apart = [str(each) for each in devices if not any(is_beside(each, peer) for peer in peers)]
        title, share = (
            f"devices {name} under a PCIe switch with {other}",
            f"{len(devices) - len(apart)} of {len(devices)}",
        )
        yield Observed(title, share, "all", wrong=bool(apart or not devices), steady=True)
        if apart:
            yield f"has no device {other} under a PCIe switch with {some_names(apart)}"

    what = f"each device {name} under a PCIe switch with a device {other}"
    return node_with(what, "wrong-device", [f"device {name}"], complaints)


def _profiled(node: NodeConfiguration) -> dict[str, tuple[str, ...]]:
    """The speed is left out, since an idle GPU lowers it."""
    cards = (each for each in _all(node) if each.code("class").startswith(_PROFILED_CLASSES) and not each.is_vf)
    return {each.id: (COUNT, "driver", "link width", "ACS") for each in cards}


PCI_DEVICES = Inventory[Device](
    "device",
    _picked,
    _why_no_name,
    {
        "driver": (Names(), Device.driver),
        "link": (Choices(("full", "degraded")), Device.link),
        "link width": (Numbers("lanes"), lambda it: it.measure("current_link_width")),
        "link speed": (Numbers("GT/s"), lambda it: it.measure("current_link_speed")),
        "ACS": (Choices(("on", "off", "mixed")), Device.acs),
    },
    _profiled,
).fact("PCI devices", "these PCI devices")
