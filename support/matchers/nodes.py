"""Matchers for what a Node object reports."""

from collections.abc import Iterator
from typing import Literal

from support.findings import Observed
from support.kube.kinds import Object, name_of
from support.matchers.base import Expectation, Finding
from support.quantities import quantity

_EXPECTED = {
    "capacity": "a node whose capacity of {resource} is {amount}",
    "allocatable": "a node with {amount} of {resource} allocatable",
}


def reports(field: Literal["capacity", "allocatable"], resource: str, amount: int) -> Expectation[Object]:
    def complaints(node: Object) -> Iterator[Finding | Observed]:
        found = int(quantity(node["status"][field].get(resource, 0)))
        yield Observed(f"{field} {resource}", str(found), str(amount), name_of(node), wrong=found != amount)
        if found != amount:
            yield Finding(f"wrong-{field}", f"{name_of(node)} has {found}", name_of(node))

    expected = _EXPECTED[field].format(resource=resource, amount=amount)
    return Expectation(expected, complaints, examined=lambda it: [name_of(it)])
