"""Checks that a pinned container has its CPUs to itself."""

from collections.abc import Iterator

from support.checks.base import Check, audited_names, each_pinned
from support.cpu.allocation import Allocation, RunningContainer
from support.cpu.cpulist import Cpus, named, union
from support.node.grants import cpuset_of
from support.node.parts import CONTAINERS, Basis, Part
from support.report.text import some_names

REMEDY = "recreate the pod whose cpuset is wrong, since the kubelet never updates an ephemeral container or a drift"


def trespasses(found: Allocation) -> Iterator[str]:
    """Yield a complaint if the container has offline or reserved CPUs, which a pinned one must not."""
    if offline := found.cpus - found.topology.online:
        yield f"it has the offline {named(offline)}"
    if reserved := found.cpus & found.snapshot.reserved:
        yield f"it has the reserved {named(reserved)}"


def overlaps(found: Allocation) -> list[tuple[RunningContainer, Cpus]]:
    """Return each other container that may run on this one's CPUs, with the CPUs that they have in common."""
    return [(each, common) for each in found.neighbours if (common := found.cpus & cpuset_of(each))]


def _offences(found: Allocation) -> Iterator[str]:
    yield from trespasses(found)
    if others := overlaps(found):
        names, common = [each.name for each, _ in others], union(cpus for _, cpus in others)
        yield f"{some_names(names, 5)} may run on {named(common)} too"


EXCLUSIVE = Check(
    id="AUDIT-01",
    then="no pinned CPU is shared, reserved or offline",
    expected="pinned containers that have no CPU that is shared, reserved or offline",
    kinds={"not-exclusive": 20},
    observe=each_pinned("not-exclusive", _offences, REMEDY),
    examines=audited_names,
    settles=True,
    basis=Basis(CONTAINERS, (Part.ASSIGNMENTS, Part.KUBELET)),
)
