"""What a node has of memory, huge pages and devices, in all and on each NUMA node."""

from collections import Counter, defaultdict
from collections.abc import Callable

from support.engine.needs import Candidate
from support.errors import NodeLacks, NotRun
from support.kubelet.admission import allocatable
from support.node.devices import DEVICES, pci_device_of
from support.node.hardware import HARDWARE
from support.quantities import quantity


def bookable_memory(candidate: Candidate) -> dict[str, dict[int, int]]:
    """Return the bytes of memory, and of each size of huge pages, that each NUMA node has beyond its reservation."""
    amounts: dict[str, dict[int, int]] = defaultdict(dict)
    for number, memory in HARDWARE.of(candidate.target.inspector.read(HARDWARE)).memory.items():
        huge = memory.huge_bytes
        for name, amount in (huge | {"memory": memory.total - sum(huge.values())}).items():
            if amount:
                amounts[name][number] = amount - candidate.settings.reserved_memory(number, name)
    return amounts


class Supply:
    """One resource of a node. Raises NotRun if the node has none."""

    resource: str
    unit = 1  # An amount is a multiple of this.

    def __init__(self, candidate: Candidate) -> None:
        self._candidate = candidate
        self._offered = sorted(name for name, amount in allocatable(candidate.target.node).items() if amount)

    def by_numa_node(self) -> dict[int, int]:
        """Return what pods can have of each NUMA node, by the kernel's word and the kubelet's settings."""
        return bookable_memory(self._candidate)[self.resource]


class Memory(Supply):
    """A node's memory, apart from its huge pages."""

    resource, unit = "memory", 16 * 2**20


class HugePages(Supply):
    """A node's huge pages of the smallest size that it offers."""

    def __init__(self, candidate: Candidate) -> None:
        super().__init__(candidate)
        sizes = {page_size(name): name for name in self._offered if name.startswith("hugepages-")}
        if not sizes:
            raise NodeLacks("has no huge pages")
        self.unit, self.resource = min(sizes.items())


class Devices(Supply):
    """A node's healthy devices of the extended resource that the setting `device` names."""

    def __init__(self, candidate: Candidate) -> None:
        super().__init__(candidate)
        named = [name for name in candidate.run.settings.device if "/" in name]
        present = [name for name in self._offered if "/" in name]
        if present and not named:
            raise NotRun(f"has {present[0]}, but the setting `device` names no extended resource to test with")
        if not (found := [name for name in named if name in present]):
            raise NodeLacks(f"has no {' or '.join(named) or 'device from a plugin'}")
        self.resource = found[0]

    def by_numa_node(self) -> dict[int, int]:
        files = self._candidate.target.inspector.read(DEVICES, HARDWARE)
        checkpoint = DEVICES.of(files)
        if not (checkpoint and (ids := checkpoint.healthy.get(self.resource))):
            raise NotRun(f"has {self.resource}, but its kubelet's checkpoint shows no device plugin behind it")
        places: Counter[int] = Counter()
        for each in ids:
            if not (device := pci_device_of(files, each)):
                raise NotRun(f"has the {self.resource} {each}, whose id does not tell which PCI device it is")
            places[device.numa_node or 0] += 1
        return dict(places)


def page_size(resource: str) -> int:
    return int(quantity(resource.removeprefix("hugepages-")))


SUPPLIES: dict[str, Callable[[Candidate], Supply]] = {"memory": Memory, "huge pages": HugePages, "devices": Devices}
