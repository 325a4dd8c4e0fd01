"""Checks that a pinned container has the CPUs that the kubelet's checkpoint gives it."""

from collections.abc import Iterator

from support.checks.base import Check, audited_names, each_pinned, given_the_checkpoint
from support.cpu.allocation import Allocation
from support.cpu.cpulist import named
from support.node.parts import CONTAINERS, Basis

REMEDY = "find what else writes its cpuset, such as an NRI plugin, and recreate the pod"


def _offences(found: Allocation) -> Iterator[str]:
    if found.container.checkpointed != found.cpus:
        yield f"the kubelet's checkpoint gives it {named(found.container.checkpointed or frozenset())}"
    if outside := found.affinity - found.cpus:
        yield f"its processes may run on {named(outside)}"


AS_CHECKPOINTED = Check(
    id="AUDIT-01",
    then="the kernel agrees with the kubelet's checkpoint",
    expected="pinned containers that have the CPUs that the kubelet's checkpoint gives them",
    kinds={"not-as-checkpointed": 30},
    observe=given_the_checkpoint(each_pinned("not-as-checkpointed", _offences, REMEDY)),
    examines=audited_names,
    settles=True,
    basis=Basis(CONTAINERS),
)
