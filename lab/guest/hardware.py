"""The QEMU and kernel arguments that give a node its CPUs, memory and devices."""

import struct
from pathlib import Path

from lab import cache
from lab.guest import isolation
from lab.guest.qemu import MAIN_BUS, escaped
from lab.options import Options
from lab.shape.slots import Grid
from support.cpu.cpulist import format_list

CPU_DRIVERS = {"kvm": "host-x86_64-cpu", "tcg": "Nehalem-x86_64-cpu"}
FIRST_BUS = 64
# What follows the CPUs in the MADT of QEMU's PC: the I/O APIC, the overrides of ISA interrupts, and the NMI pin.
INTERRUPTS = (
    struct.pack("<BBBBII", 1, 12, 0, 0, 0xFEC00000, 0)
    + struct.pack("<BBBBIH", 2, 10, 0, 0, 2, 0)
    + b"".join(struct.pack("<BBBBIH", 2, 10, 0, line, line, 0xD) for line in (5, 9, 10, 11))
    + struct.pack("<BBBHB", 4, 6, 0xFF, 0, 1)
)


def qemu_arguments(options: Options, accelerator: str = "tcg") -> list[str]:
    grid, driver = Grid(options.shape), CPU_DRIVERS[accelerator]
    arguments = [*_smp(grid), *_numa(grid, options), *_pci(options)]
    if len(grid.used) < len(grid.slots):
        for slot in grid.used[1:]:
            arguments += ["-device", "{},socket-id={},die-id={},core-id={},thread-id={}".format(driver, *slot)]
    if not grid.is_in_order:
        arguments += ["-acpitable", f"sig=APIC,data={escaped(_madt_file(grid))}"]
    if "1G" in options.hugepages:
        arguments += ["-global", f"{driver}.pdpe1gb=on"]
    return arguments


def kernel_arguments(options: Options) -> str:
    words = [] if Grid(options.shape).is_in_order else ["acpi_apic_instance=2"]  # Use the lab's MADT.
    for size, count in options.hugepages.items():
        each = ",".join(f"{node}:{count}" for node in range(options.shape.numa_nodes))
        words += [f"hugepagesz={size}", f"hugepages={each}"]
    if options.isolated:
        words += isolation.kernel_arguments(options)
    return " ".join([*words, options.kernel_args]).strip()


def madt(grid: Grid) -> bytes:
    """Return the body of an ACPI table of the CPUs. Linux numbers them in the order in which it lists them."""
    index = {slot: number for number, slot in enumerate(grid.slots)}
    cpus = (struct.pack("<BBBBI", 0, 8, index[slot], grid.apic_id(slot), 1) for slot in grid.used)
    return struct.pack("<II", 0xFEE00000, 1) + b"".join(cpus) + INTERRUPTS


def _madt_file(grid: Grid) -> Path:
    table = madt(grid)
    return cache.folder("acpi", table.hex(), lambda to: (to / "madt").write_bytes(table)) / "madt"


def _smp(grid: Grid) -> list[str]:
    """With empty slots, only the first CPU comes from -smp, and each other one is a device."""
    size, slots = grid.size, len(grid.slots)
    count = slots if len(grid.used) == slots else f"1,maxcpus={slots}"
    dies = f",dies={size.die}" if size.die > 1 else ""
    return ["-smp", f"{count},sockets={size.socket}{dies},cores={size.core},threads={size.thread}"]


def _numa(grid: Grid, options: Options) -> list[str]:
    count = options.shape.numa_nodes
    memory = options.memory // count
    arguments = ["-m", f"{memory * count}M"]
    for node, cpus in enumerate(grid.numa_nodes() + [[]] * options.shape.cpuless_numa_nodes):
        ranges = "".join(f",cpus={span}" for span in format_list(cpus).split(",") if span)
        arguments += ["-object", f"memory-backend-ram,id=ram{node},size={memory}M"]
        arguments += ["-numa", f"node,nodeid={node},memdev=ram{node}{ranges}"]
    for source, row in enumerate(options.numa_distances):
        for target, distance in enumerate(row):
            arguments += ["-numa", f"dist,src={source},dst={target},val={distance}"]
    return arguments


def _pci(options: Options) -> list[str]:
    """Each NUMA node with devices gets a host bridge of its own. The nodes load no driver for the devices."""
    arguments = []
    for number, node in enumerate(sorted(set(options.cards))):
        arguments += ["-device", f"pxb,id=numa{node},{MAIN_BUS},bus_nr={FIRST_BUS + 4 * number},numa_node={node}"]
        for address in range(1, options.cards.count(node) + 1):
            arguments += ["-device", f"e1000,bus=numa{node},addr={address:x},romfile="]
    return arguments
