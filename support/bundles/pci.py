"""A bundle's PCI devices, from sysfs or from the output of lspci, as the probe of the hardware prints them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from support.bundles.printout import Printout
from support.bundles.tree import Tree
from support.cpu.cpulist import parse_mask
from support.cpu.topology import Topology
from support.node.devices import PCI_ADDRESS
from support.node.parts import Part
from support.node.tuning import PCI

_HEADING = re.compile(r"(?P<address>[0-9a-f:]+\.[0-7]) .*?\[(?P<kind>[0-9a-f]{4})\]: .*\[(?P<id>\w{4}:\w{4})\]")


class _Device(NamedTuple):
    address: str
    kind: str  # Its class, in six hexadecimal digits.
    id: str
    driver: str
    numa_node: str
    irq: str


def print_devices(tree: Tree, topology: Topology | None) -> Printout:
    found = Printout()
    devices = list(_in_sysfs(tree, topology)) or list(_in_lspci(tree.first_text("sos_commands/pci/lspci_-nnvv")))
    for each in devices:
        facts = {"DRIVER": each.driver, "PCI_CLASS": each.kind, "PCI_ID": each.id}
        found.record(f"{PCI}/{each.address}/uevent", [f"{name}={value}" for name, value in facts.items() if value])
        found.texts |= {f"{PCI}/{each.address}/numa_node": each.numa_node, f"{PCI}/{each.address}/irq": each.irq}
    found.record("msi", tree.glob(f"{PCI}/*/msi_irqs/[0-9]*") or list(_named_in_interrupts(tree)))
    if not devices:
        found.lacks.add(Part.PCI)
    return found


def _in_sysfs(tree: Tree, topology: Topology | None) -> Iterator[_Device]:
    """ghw, which must-gather uses, copies no uevent. Some of hwloc's captures have only the class and the CPUs."""
    for address in tree.names(PCI):
        names = ("uevent", "class", "vendor", "device", "numa_node", "irq", "local_cpus")
        texts = {name: (tree.text(f"{PCI}/{address}/{name}") or "").removeprefix("0x") for name in names}
        facts = dict(re.findall(r"(\w+)=(.*)", texts["uevent"]))
        if not texts["numa_node"] and texts["local_cpus"] and topology:
            near = topology.numa_nodes_of(parse_mask(texts["local_cpus"]))
            texts["numa_node"] = str(min(near)) if len(near) == 1 else ""
        if kind := facts.get("PCI_CLASS") or texts["class"]:
            pair = facts.get("PCI_ID") or ":".join(filter(None, (texts["vendor"], texts["device"])))
            driver = facts.get("DRIVER") or tree.link(f"{PCI}/{address}/driver").rpartition("/")[2]
            yield _Device(address, kind, pair, driver, texts["numa_node"], texts["irq"])


def _in_lspci(text: str) -> Iterator[_Device]:
    for block in re.split(r"\n(?=\S)", text):
        if heading := _HEADING.match(block):
            address = heading["address"] if heading["address"].count(":") == 2 else f"0000:{heading['address']}"
            labels = ("Kernel driver in use:", "NUMA node:", "routed to IRQ")
            driver, numa_node, irq = ("".join(re.findall(rf"{label} (\S+)", block)[:1]) for label in labels)
            yield _Device(address, f"{heading['kind']}00", heading["id"], driver, numa_node, irq)


def _named_in_interrupts(tree: Tree) -> Iterator[str]:
    """Yield each interrupt whose chip or driver names its device, as vfio does and any chip of a new kernel."""
    for line in (tree.text("proc/interrupts") or "").split("\n"):
        irq, _, rest = line.partition(":")
        if irq.strip().isdecimal() and (address := PCI_ADDRESS.search(rest[-200:])):
            yield f"{PCI[1:]}/{address[0]}/msi_irqs/{irq.strip()}"
