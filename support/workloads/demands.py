"""Amounts of memory, huge pages and devices whose size, or whose resource, depends on the node."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from support.engine.needs import Candidate
from support.errors import BadInput, NodeLacks, NotRun
from support.kube.requests import requested
from support.quantities import quantity
from support.workloads.supplies import SUPPLIES, Supply

COUNT = r"[1-9]\d*(?: pages?)?"


def _over_half(each: list[int], unit: int) -> int | None:
    amount = (max(each) * 11 // 20 // unit + 1) * unit
    return amount if amount <= min(each) else None


# Each takes what the NUMA nodes have and the unit. It gives None if their amounts differ too much.
FORMULAS: dict[str, Callable[[list[int], int], int | None]] = {
    "over half of a NUMA node's": _over_half,
    "all of a NUMA node's": lambda each, _: each[0] if len(set(each)) == 1 else None,
    "more than a NUMA node has": lambda each, unit: (max(each) // unit + 1) * unit,
    "all of the node's": lambda each, _: sum(each),
    "more than the node has": lambda each, unit: (sum(each) // unit + 1) * unit,
}


@dataclass(frozen=True)
class Demand:
    """An amount in a feature's words: a number of pages or devices, or one of FORMULAS."""

    what: str  # A key of SUPPLIES.
    text: str

    def __post_init__(self) -> None:
        if not (self.is_bulk or (self.what != "memory" and re.fullmatch(COUNT, self.text))):
            example = "200Mi, 1Gi" if self.what == "memory" else "2"
            raise BadInput(f"{self.text!r} is not an amount of {self.what}, such as {example} or {min(FORMULAS)}")

    @property
    def is_bulk(self) -> bool:
        return self.text in FORMULAS

    def on(self, candidate: Candidate) -> dict[str, str]:
        """Return the resource with its amount on this node. Raises NotRun if the node cannot have the demand."""
        supply = SUPPLIES[self.what](candidate)
        if not self.is_bulk:
            return {supply.resource: str(int(self.text.split()[0]) * supply.unit)}
        self._require_untouched(candidate, supply)
        each = list(supply.by_numa_node().values())
        if not (amount := each and FORMULAS[self.text](each, supply.unit)):
            raise NodeLacks(f'has its {self.what} too unevenly on its NUMA nodes for "{self.text}"')
        return {supply.resource: str(amount)}

    def _require_untouched(self, candidate: Candidate, supply: Supply) -> None:
        for pod in candidate.target.other_pods():
            unbound = self.what == "memory" and pod["status"].get("qosClass") != "Guaranteed"
            if requested(pod, supply.resource) > quantity(0) and not unbound:
                raise NotRun(f'has another pod that holds {self.what}, and the scenario asks for "{self.text}"')
