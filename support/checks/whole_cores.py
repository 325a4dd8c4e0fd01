"""Checks that a pinned container has every thread of its cores."""

from collections.abc import Iterator

from support.checks.base import Check, audited_names, each_pinned
from support.cpu.allocation import Allocation
from support.cpu.cpulist import named
from support.kubelet.settings import WHOLE_CORES
from support.node.grants import grant_of
from support.node.parts import Basis, Part

REMEDY = "recreate the pod, since one from before full-pcpus-only keeps its CPUs"


def splits(found: Allocation) -> Iterator[str]:
    """Describe each core of which the container has only some threads."""
    for core in found.topology.split_cores(found.cpus):
        yield f"it shares a core between its {named(core.cpus & found.cpus)} and {named(core.cpus - found.cpus)}"


def _offences(found: Allocation) -> Iterator[str]:
    """A pod with a pool of its own is promised whole cores only as a whole."""
    of_pod = grant_of(found.container).of_pod
    if not (found.cpus <= of_pod and all(core.cpus <= of_pod for core in found.topology.split_cores(found.cpus))):
        yield from splits(found)


WHOLE_CORES_ONLY = Check(
    id="AUDIT-02",
    then="no pinned container splits a core",
    expected="pinned containers that split no core",
    kinds={"split-core": 130},
    observe=each_pinned("split-core", _offences, REMEDY),
    examines=audited_names,
    applies=lambda settings: WHOLE_CORES in settings.options,
    basis=Basis((Part.PINNED,), (Part.ASSIGNMENTS, Part.CGROUPS)),
)
