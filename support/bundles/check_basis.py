"""What each check rests on, so that it says of a bundle what can be said, and passes nothing that was not captured."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from support.checks.base import Check, Gap, Observation
from support.checks.checkpointed_cpus import AS_CHECKPOINTED
from support.checks.checkpoints import CHECKPOINTS_FIT
from support.checks.cpu_contention import NOT_SQUEEZED
from support.checks.exclusive import EXCLUSIVE
from support.checks.host_threads import NO_HOST_THREAD
from support.checks.interrupt_time import NO_INTERRUPT_TIME
from support.checks.interrupts import NO_INTERRUPT
from support.checks.kernel_arguments import ISOLATED_BY_THE_KERNEL
from support.checks.locality import LOCAL_MEMORY_AND_DEVICES
from support.checks.offline_cpus import STILL_ONLINE
from support.checks.packet_steering import NO_STEERED_PACKETS
from support.checks.quota import NO_QUOTA
from support.checks.sandboxes import NO_OTHER_SANDBOX
from support.checks.siblings import NO_SHARED_CORE
from support.checks.stalls import NOT_STALLED, NOT_THROTTLED
from support.checks.starved_kernel import NO_STARVED_KERNEL
from support.checks.stolen_time import NO_STOLEN_TIME
from support.checks.whole_cores import WHOLE_CORES_ONLY
from support.errors import NotCaptured
from support.node.parts import Part
from support.node.reading import Reading


class Basis(NamedTuple):
    """The parts of a node that a check needs in order to find anything, and the further ones that a pass needs."""

    to_find: Collection[Part] = ()
    to_pass: Collection[Part] = (Part.ASSIGNMENTS,)


_CONTAINERS = (Part.PINNED, Part.CGROUPS)
_OF_TIME = Basis((Part.SAMPLE, Part.THREADS, *_CONTAINERS))
# Any other check is made only of a node whose pods are known.
_WITH_PODS = Basis((Part.PODS,))
BASES: dict[Check[Any], Basis] = {
    EXCLUSIVE: Basis(_CONTAINERS, (Part.ASSIGNMENTS, Part.KUBELET)),
    AS_CHECKPOINTED: Basis(_CONTAINERS),
    STILL_ONLINE: Basis(_CONTAINERS),
    NO_QUOTA: Basis(_CONTAINERS),
    WHOLE_CORES_ONLY: Basis((Part.PINNED,), (Part.ASSIGNMENTS, Part.CGROUPS)),
    LOCAL_MEMORY_AND_DEVICES: Basis((*_CONTAINERS, Part.KUBELET, Part.NUMA), (Part.PODS,)),
    CHECKPOINTS_FIT: Basis((Part.KUBELET,), (Part.CONFIGZ,)),
    NO_HOST_THREAD: Basis((Part.PROCESSES,), (Part.ASSIGNMENTS, Part.THREADS)),
    NO_INTERRUPT: Basis(),
    NO_OTHER_SANDBOX: Basis((Part.THREADS, *_CONTAINERS)),
    NO_SHARED_CORE: Basis(),
    ISOLATED_BY_THE_KERNEL: Basis((), (Part.ASSIGNMENTS, Part.KUBELET)),
    NO_STEERED_PACKETS: Basis(),
    **dict.fromkeys(
        [NOT_SQUEEZED, NOT_THROTTLED, NOT_STALLED, NO_STARVED_KERNEL, NO_STOLEN_TIME, NO_INTERRUPT_TIME], _OF_TIME
    ),
}


def observations_of(check: Check[Any], node: Reading) -> list[Observation]:
    """Return what the check observes, with a gap for whatever it needs and a bundle lacks."""
    found: list[Observation] = []
    basis = BASES.get(check, _WITH_PODS)
    if lacking := list(_gaps(node, basis.to_find)):
        return [lacking[0]]
    try:
        check.applies(node.settings)  # It raises if that cannot be told.
        found.extend(check.each_observation(node))
    except NotCaptured as lack:
        found.append(Gap(str(lack)))
    return [*found, *_gaps(node, basis.to_pass)]


def examined_by(check: Check[Any], node: Reading) -> list[str]:
    with suppress(NotCaptured):
        return list(check.examines(node)) if node.files.lacks.isdisjoint(BASES.get(check, _WITH_PODS).to_find) else []
    return []


def _gaps(node: Reading, parts: Collection[Part]) -> Iterator[Gap]:
    return (Gap(str(NotCaptured(part.value))) for part in parts if part in node.files.lacks)
