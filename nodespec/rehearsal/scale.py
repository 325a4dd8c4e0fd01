"""Turns the amounts of a node into those of its clone."""

import math
from collections.abc import Iterable
from decimal import Decimal

from nodespec.rehearsal.cpus import KeptCpus, reserved_by
from nodespec.rehearsal.hardware import MOST_PAGES, Pages, share_of_pages
from support.cpu.cpulist import union
from support.errors import NotRun
from support.kube.kinds import Object
from support.kubelet.model.applicant import Applicant
from support.node.reading import Reading
from support.quantities import quantity
from support.workloads.supplies import page_size

LEAST_MEMORY = 16 * 2**20  # With a lower limit, a container does not start.


def capacity_of(node: Reading, resource: str) -> Decimal:
    return quantity(node.node_object["status"]["capacity"].get(resource, 0))


class Scale:
    """What stands on the clone for each NUMA node and each amount. `clone` was read before its huge pages were set."""

    def __init__(self, node: Reading, clone: Reading, cpus: KeptCpus, pages: Pages, pods: Iterable[Object]) -> None:
        self.node, self.clone, self.cpus = node, clone, cpus
        self.numa_nodes = self._numa_nodes()
        self._shares = {
            "cpu": self._share_of_the_pool(),
            "memory": self._share_of_memory(pages, pods),
            "ephemeral-storage": float(
                capacity_of(clone, "ephemeral-storage") / max(capacity_of(node, "ephemeral-storage"), Decimal(1))
            ),
        } | {resource: share_of_pages(node, resource) for resource in MOST_PAGES}

    def amount(self, resource: str, amount: Decimal | int) -> int:
        """Return bytes, or millicpus of the shared pool. Some stays some, and huge pages stay whole."""
        unit = page_size(resource) if resource in MOST_PAGES else 1
        exact = float(amount) * self._shares[resource] * (1000 if resource == "cpu" else 1)
        return max(math.floor(exact / unit), 1) * unit if amount else 0

    def limit(self, resource: str, amount: Decimal | int) -> int:
        """Like `amount`, for what a container has to start with."""
        return max(self.amount(resource, amount), LEAST_MEMORY if amount and resource == "memory" else 0)

    def _numa_nodes(self) -> dict[int, int]:
        real, cloned = self.node.topology, self.clone.topology
        found = {number: min(cloned.numa_nodes_of(self.cpus.of(own))) for number, own in real.cpus_by_numa_node.items()}
        spare = (number for number in cloned.numa_nodes if number not in found.values())
        return found | dict(zip([number for number in real.numa_nodes if number not in found], spare, strict=True))

    def _share_of_the_pool(self) -> float:
        topology = self.node.topology
        pool = topology.online - reserved_by(self.node.settings, topology) - union(self.cpus.held.values())
        return len(self.cpus.of(pool)) / len(pool) if pool else 1

    def _share_of_memory(self, pages: Pages, pods: Iterable[Object]) -> float:
        """Return the least share of any NUMA node, once the containers have what they need to start."""
        sizes = []
        for number, memory in self.node.hardware.memory.items():
            huge = sum(page_size(resource) * counts[number] for resource, counts in pages.items())
            if plain := memory.total - sum(memory.huge_bytes.values()):
                sizes.append((self.clone.hardware.memory[self.numa_nodes[number]].total - huge, plain))
        share = min(cloned / real for cloned, real in sizes)
        limits = (claim.amounts.get("memory", 0) for pod in pods for claim in Applicant(pod).claims)
        rounded_up = sum(max(LEAST_MEMORY - limit * share / 2, 0) for limit in limits if limit)
        if rounded_up > min(cloned for cloned, _ in sizes) / 2:
            raise NotRun("it has more small guaranteed containers than the lab has memory for")
        return min((cloned - rounded_up) / real for cloned, real in sizes)
