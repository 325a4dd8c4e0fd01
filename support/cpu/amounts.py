"""Amounts of CPU as features write them: either a number, or a phrase whose value depends on the node."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from support.cpu.capacity import CpuCapacity
from support.errors import NotRun

EVERY_FREE_CPU = "every free CPU"
FORMULAS: dict[str, Callable[[CpuCapacity], int]] = {
    "the fewest CPUs that can be pinned": lambda capacity: (
        capacity.topology.threads if capacity.whole_cores_only else 1
    ),
    "the CPUs of one core": lambda capacity: capacity.topology.threads,
    "the CPUs of all but one core of each NUMA node": lambda capacity: sum(
        len(cpus) - capacity.topology.threads for cpus in capacity.topology.cpus_by_numa_node.values()
    ),
    "the CPUs of all but one core of a NUMA node": lambda capacity: (
        max(map(len, capacity.topology.cpus_by_numa_node.values())) - capacity.topology.threads
    ),
    "the CPUs of more than half of the free cores": lambda capacity: (
        (len(capacity.free_cores) // 2 + 1) * capacity.topology.threads
    ),
    "the CPUs of one core more than are free": lambda capacity: (
        (len(capacity.free_cores) + 1) * capacity.topology.threads
    ),
    "the CPUs of one core more than a NUMA node has": lambda capacity: (
        max(map(len, capacity.topology.cpus_by_numa_node.values())) + capacity.topology.threads
    ),
    "the CPUs of two cores": lambda capacity: 2 * capacity.topology.threads,
    "half the CPUs of a NUMA node": lambda capacity: max(map(len, capacity.topology.cpus_by_numa_node.values())) // 2,
    "the CPUs of a NUMA node": lambda capacity: max(map(len, capacity.topology.cpus_by_numa_node.values())),
    "the CPUs of an L3 cache": lambda capacity: max(map(len, capacity.topology.l3_caches), default=0),
    EVERY_FREE_CPU: lambda capacity: len(capacity.pinnable),
}
# The rough size of each amount that grows with the node: 1 is a NUMA node's CPUs, or most of the free ones.
BULK = {
    "the CPUs of all but one core of each NUMA node": 1,
    "the CPUs of all but one core of a NUMA node": 1,
    "the CPUs of more than half of the free cores": 1,
    "the CPUs of one core more than are free": 1,
    "the CPUs of one core more than a NUMA node has": 1,
    "half the CPUs of a NUMA node": 0.5,
    "the CPUs of a NUMA node": 1,
    "the CPUs of an L3 cache": 0.5,
    EVERY_FREE_CPU: 1,
}
_WHOLE = r"[1-9]\d* CPUs?"
_FRACTION = r"[1-9]\d*m(?: to [1-9]\d*m)? of CPU"
PATTERN = "|".join([_WHOLE, _FRACTION, *FORMULAS])


@dataclass(frozen=True)
class Millicpus:
    """A container's CPU request and limit, in millicpus."""

    request: int
    limit: int

    @property
    def whole_cpus(self) -> int:
        """The number of CPUs that the static policy pins for such a container in a guaranteed pod."""
        return self.request // 1000 if self.request == self.limit and self.request % 1000 == 0 else 0


@dataclass(frozen=True)
class Amount:
    """An amount of CPU in a feature's words, such as `2 CPUs` or `the CPUs of one core`."""

    text: str

    @property
    def follows_the_node(self) -> bool:
        return self.text in FORMULAS

    @property
    def bulk(self) -> float:
        return BULK.get(self.text, 0)

    def on(self, capacity: CpuCapacity) -> Millicpus:
        """Return the request and limit on a node with this capacity. Raises NotRun if the node cannot give it."""
        if self.follows_the_node:
            count = FORMULAS[self.text](capacity)
            if count < 1:
                raise NotRun(f'is too small for "{self.text}": that comes to no CPU')
            if self.text == EVERY_FREE_CPU and capacity.admissible < count:
                raise NotRun(
                    f"has other pods whose requests leave room for {capacity.admissible} of its {count} free CPUs, "
                    f'and the scenario asks for "{self.text}"'
                )
            return Millicpus(count * 1000, count * 1000)
        unit = 1 if self.text.endswith("of CPU") else 1000
        numbers = [int(digits) * unit for digits in re.findall(r"\d+", self.text)]
        return Millicpus(numbers[0], numbers[-1])
