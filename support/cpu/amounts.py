"""Amounts of CPU as features write them: either a number, or a phrase whose value depends on the node."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from support.cpu.capacity import CpuCapacity
from support.errors import NotRun


@dataclass(frozen=True)
class Formula:
    """The number of CPUs that a phrase means on a node."""

    count: Callable[[CpuCapacity], int]
    bulk: float = 0  # Its rough size, if it grows with the node: 1 is a NUMA node's CPUs, or most of the free ones.


EVERY_FREE_CPU = "every free CPU"
FORMULAS = {
    "the fewest CPUs that can be pinned": Formula(lambda node: node.topology.threads if node.whole_cores_only else 1),
    "the CPUs of one core": Formula(lambda node: node.topology.threads),
    "the CPUs of all but one core of each NUMA node": Formula(
        lambda node: sum(len(cpus) - node.topology.threads for cpus in node.topology.cpus_by_numa_node.values()), bulk=1
    ),
    "the CPUs of all but one core of a NUMA node": Formula(
        lambda node: node.topology.numa_node_size - node.topology.threads, bulk=1
    ),
    "the CPUs of more than half of the free cores": Formula(
        lambda node: (len(node.free_cores) // 2 + 1) * node.topology.threads, bulk=1
    ),
    "the CPUs of one core more than are free": Formula(
        lambda node: (len(node.free_cores) + 1) * node.topology.threads, bulk=1
    ),
    "the CPUs of one core more than a NUMA node has": Formula(
        lambda node: node.topology.numa_node_size + node.topology.threads, bulk=1
    ),
    "the CPUs of two cores": Formula(lambda node: 2 * node.topology.threads),
    "half the CPUs of a NUMA node": Formula(lambda node: node.topology.numa_node_size // 2, bulk=0.5),
    "the CPUs of a NUMA node": Formula(lambda node: node.topology.numa_node_size, bulk=1),
    "the CPUs of an L3 cache": Formula(lambda node: max(map(len, node.topology.l3_caches), default=0), bulk=0.5),
    EVERY_FREE_CPU: Formula(lambda node: len(node.pinnable), bulk=1),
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
    def bulk(self) -> float:
        return FORMULAS[self.text].bulk if self.text in FORMULAS else 0

    def on(self, capacity: CpuCapacity) -> Millicpus:
        """Return the request and limit on a node with this capacity. Raises NotRun if the node cannot give it."""
        if self.text in FORMULAS:
            count = FORMULAS[self.text].count(capacity)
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
