"""What the probe of the hardware would have printed: the kernel's arguments, the memory and the PCI devices."""

import re

from support.bundles.pci import print_devices
from support.bundles.printout import Printout
from support.bundles.tree import Tree
from support.cpu.cpulist import format_list, parse_list
from support.cpu.topology import Topology
from support.node.parts import Part
from support.node.sysfs_topology import CPU, NODE


def print_hardware(tree: Tree, topology: Topology | None) -> Printout:
    found = print_devices(tree, topology)
    found.copy_or_miss(tree, *(f"{CPU[1:]}/{name}" for name in ("nohz_full", "isolated", "possible")))
    if arguments := tree.text("proc/cmdline"):  # tar finds every file of /proc empty.
        found.texts["/proc/cmdline"] = arguments
    found.missing.add("/proc/cmdline")
    if topology and (offline := tree.text(f"{CPU}/offline")) is not None:
        found.texts.setdefault(f"{CPU}/possible", format_list(topology.online | parse_list(offline)))
    for path in (memory := found.copy(tree, f"{NODE}[0-9]*/meminfo")):
        found.texts[path] = "\n".join(re.findall(r".*Mem(?:Total|Free).*", found.texts[path]))
    pools = found.copy(tree, f"{NODE}[0-9]*/hugepages/*/[nf]r*_hugepages")
    if not memory:
        found.lacks.add(Part.MEMORY)
    if not (memory and pools):
        found.lacks.add(Part.HUGE_PAGES)
    return found
