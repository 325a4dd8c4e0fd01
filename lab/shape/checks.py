"""Parses the options that describe hardware, and refuses a node that cannot be built."""

import re
from collections.abc import Mapping, Sequence

from lab.shape.model import Shape
from lab.shape.slots import Grid

MOST_CPUS = 96
MOST_NUMA_NODES = 64
MOST_PCI_DEVICES = 16
LAST_APIC_ID = 254
LONGEST_KERNEL_ARGUMENTS = 800
PAGE_MIB = {"2M": 2, "1G": 1024}
SPARE_MIB_FOR_1G = 3072  # The kernel, the firmware and the PCI hole each break up a gigabyte.


def numbers(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\s*[0-9]{1,4}\s*(,\s*[0-9]{1,4}\s*)*", text):
        raise ValueError(f"{text!r} is not a list of numbers such as 0,1")
    return tuple(map(int, text.split(",")))


def distances(text: str) -> tuple[tuple[int, ...], ...]:
    return tuple(map(numbers, text.split("/")))


def hugepages(text: str) -> dict[str, int]:
    pages = {}
    for item in text.split(","):
        if not (match := re.fullmatch(r"(2M|1G)i?B?=(0|[1-9][0-9]*)", item.strip(), re.IGNORECASE)):
            raise ValueError(f"{item!r} is not 2M=COUNT or 1G=COUNT")
        pages[match[1].upper()] = int(match[2])
    return {size: count for size, count in pages.items() if count}


def kernel_arguments(text: str) -> str:
    if len(text) > LONGEST_KERNEL_ARGUMENTS:
        raise ValueError(f"it takes at most {LONGEST_KERNEL_ARGUMENTS} characters")
    if text.count('"') % 2 or "--" in text.split():
        raise ValueError("an open quote or -- would swallow the lab's own arguments")
    return " ".join(text.split())


def check_cpus(shape: Shape) -> None:
    """Raise ValueError unless QEMU can build the shape."""
    if not 2 <= len(shape.cpus) <= MOST_CPUS:
        raise ValueError(f"a node needs from 2 to {MOST_CPUS} CPUs, and this one would have {len(shape.cpus)}")
    if len(shape.cpus) - len(shape.offline) < 2:
        raise ValueError("a node needs 2 online CPUs, since its kubelet reserves one")
    grid = Grid(shape)
    if grid.apic_id(grid.slots[-1]) > LAST_APIC_ID:
        size = "{} sockets x {} L3 caches x {} cores x {} threads".format(*grid.size)
        raise ValueError(f"QEMU cannot address {size}: rounded up to powers of two, they must stay below 256")
    if shape.cpuless_numa_nodes and shape.numa_nodes > MOST_NUMA_NODES:
        raise ValueError(f"a node can have {MOST_NUMA_NODES} NUMA nodes, and this one would have {shape.numa_nodes}")


def check_distances(rows: Sequence[Sequence[int]], numa_nodes: int) -> None:
    if rows and {len(rows), *map(len, rows)} != {numa_nodes}:
        raise ValueError(f"--numa-distances needs {numa_nodes} rows of {numa_nodes}: one for each NUMA node")
    for source, row in enumerate(rows):
        if row[source] != 10 or not all(10 < each < 256 for target, each in enumerate(row) if target != source):
            raise ValueError("--numa-distances: a NUMA node is 10 from itself, and from 11 to 255 from any other")


def check_hugepages(pages: Mapping[str, int], memory: int, numa_nodes: int) -> None:
    each, taken = memory // numa_nodes, sum(PAGE_MIB[size] * count for size, count in pages.items())
    needed = taken + SPARE_MIB_FOR_1G if "1G" in pages else 2 * taken
    if each < needed:
        raise ValueError(f"--hugepages needs {needed}M for each NUMA node: add --memory {needed * numa_nodes}M")


def check_pci_devices(places: Sequence[int], numa_nodes: int) -> None:
    if len(places) > MOST_PCI_DEVICES:
        raise ValueError(f"--pci-devices takes at most {MOST_PCI_DEVICES} devices")
    if max(places, default=0) >= numa_nodes:
        raise ValueError(f"--pci-devices: there is no NUMA node {max(places)}; the last is {numa_nodes - 1}")
