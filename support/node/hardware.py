"""A node's kernel arguments, memory, huge pages and PCI devices."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from support.cpu.cpulist import Cpus, parse_list
from support.node.files import NodeFiles
from support.node.parts import Part
from support.node.probe import SCRIPTS, Probe

_CPU, _NODE, _PCI = "/sys/devices/system/cpu", "/sys/devices/system/node/node", "/sys/bus/pci/devices"


@dataclass(frozen=True)
class HugePagePool:
    """A NUMA node's huge pages of one size."""

    size: int  # In bytes.
    total: int
    free: int

    @property
    def resource(self) -> str:
        """The name that Kubernetes has for them, such as hugepages-2Mi."""
        power = min((self.size.bit_length() - 1) // 10, 3)
        return f"hugepages-{self.size >> 10 * power}{' KMG'[power]}i"


@dataclass(frozen=True)
class NumaMemory:
    """A NUMA node's memory in bytes, its huge pages included."""

    total: int
    free: int
    huge_pages: list[HugePagePool]

    @property
    def huge_bytes(self) -> dict[str, int]:
        """The bytes in each size of huge pages, by the name of its resource."""
        return {pool.resource: pool.total * pool.size for pool in self.huge_pages}


@dataclass(frozen=True)
class PciDevice:
    """A PCI device. Its NUMA node is None if the firmware does not tell."""

    address: str
    id: str  # vendor:device
    base_class: int
    driver: str
    numa_node: int | None
    interrupts: frozenset[str]


class Hardware:
    """What a node has, apart from its CPU topology. A property raises NotCaptured if a bundle lacks its files."""

    def __init__(self, files: NodeFiles) -> None:
        self._files = files

    @cached_property
    def kernel_arguments(self) -> list[str]:
        words = self._files.words("/proc/cmdline")
        return words[: words.index("--")] if "--" in words else words  # The rest go to init.

    @cached_property
    def possible(self) -> Cpus:
        """The CPUs that the kernel has room for, plugged in or not. Empty if it does not tell."""
        return parse_list(self._files.get(f"{_CPU}/possible") or "")

    @cached_property
    def isolated(self) -> Cpus | None:
        """The CPUs that are out of the scheduler's domains. None if the kernel does not tell."""
        listed = self._files.get(f"{_CPU}/isolated")
        return None if listed is None else parse_list(listed)

    @cached_property
    def tickless(self) -> Cpus | None:
        """None if the kernel was built without nohz_full."""
        listed = self._files.get(f"{_CPU}/nohz_full")
        return None if listed is None else parse_list(listed.replace("(null)", ""))

    @cached_property
    def memory(self) -> dict[int, NumaMemory]:
        self._files.require(Part.MEMORY)
        return self._files.parsed(_memory)

    @cached_property
    def devices(self) -> list[PciDevice]:
        self._files.require(Part.PCI)
        return self._files.parsed(_devices)


def _memory(files: NodeFiles) -> dict[int, NumaMemory]:
    pools = defaultdict(list)
    for path in files.paths:
        if found := re.fullmatch(rf"({_NODE}(\d+)/hugepages/hugepages-(\d+)kB)/nr_hugepages", path):
            total, free = int(files[path]), int(files[f"{found[1]}/free_hugepages"])
            pools[int(found[2])].append(HugePagePool(int(found[3]) * 1024, total, free))
    memory = {}
    for numa_node in sorted(files.numbers(rf"{_NODE}(\d+)/meminfo")):
        kilobytes = dict(re.findall(r"(\w+): +(\d+) kB", files[f"{_NODE}{numa_node}/meminfo"]))
        total, free = (int(kilobytes[name]) * 1024 for name in ("MemTotal", "MemFree"))
        memory[numa_node] = NumaMemory(total, free, sorted(pools[numa_node], key=lambda pool: pool.size))
    return memory


def _devices(files: NodeFiles) -> list[PciDevice]:
    vectors = defaultdict(set)
    for address, irq in re.findall(r"devices/(\S+)/msi_irqs/(\d+)", files.get("msi") or ""):
        vectors[address].add(irq)
    devices = []
    for path in files.paths:
        if found := re.fullmatch(rf"{_PCI}/(\S+)/uevent", path):
            address, facts = found[1], files.fields(path, "=")
            numa_node = int(files.get(f"{_PCI}/{address}/numa_node") or -1)
            line = {files.get(f"{_PCI}/{address}/irq") or "0"} - {"0"}
            devices.append(
                PciDevice(
                    address,
                    facts.get("PCI_ID", "").lower(),
                    int(facts.get("PCI_CLASS", "0"), 16) >> 16,
                    facts.get("DRIVER", ""),
                    numa_node if numa_node >= 0 else None,
                    frozenset(vectors[address] or line),
                )
            )
    return devices


HARDWARE = Probe(SCRIPTS / "hardware.sh", Hardware)
