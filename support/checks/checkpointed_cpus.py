"""Checks that a pinned container has the CPUs that the kubelet's checkpoint, or its plugin's record, gives it."""

from collections.abc import Iterator

from support.checks.base import Check, Gap, Observation, audited, audited_names, each_pinned, given_the_checkpoint
from support.cpu.allocation import Allocation, NodeSnapshot
from support.cpu.cpulist import named
from support.node.grants import grant_of
from support.node.parts import CONTAINERS, Basis

REMEDY = "find what else writes its cpuset, such as an NRI plugin, and recreate the pod"


def _offences(found: Allocation) -> Iterator[str]:
    grant = grant_of(found.container)
    if grant.own != found.cpus:
        yield f"{grant.pinner.record} gives it {named(grant.own or frozenset())}"
    if outside := found.affinity - found.cpus:
        yield f"its processes may run on {named(outside)}"


def _differences(node: NodeSnapshot) -> Iterator[Observation]:
    for each in audited(node):
        if doubt := grant_of(each.container).doubt:
            yield Gap(f"it is not known which CPUs {each.container.name} should have: {doubt}")
    yield from each_pinned("not-as-checkpointed", _offences, REMEDY)(node)


AS_CHECKPOINTED = Check(
    id="AUDIT-01",
    then="the kernel agrees with the kubelet's checkpoint",
    expected="pinned containers that have the CPUs that the kubelet's checkpoint gives them",
    kinds={"not-as-checkpointed": 30},
    observe=given_the_checkpoint(_differences),
    examines=audited_names,
    settles=True,
    basis=Basis(CONTAINERS),
)
