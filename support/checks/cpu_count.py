"""Checks that a pinned container has as many CPUs as it was allocated."""

from collections.abc import Iterator

from support.checks.base import Check, audited_names, each_pinned
from support.cpu.allocation import Allocation
from support.cpu.cpulist import counted
from support.node.grants import KUBELET, cpuset_of, grant_of


def _offences(found: Allocation) -> Iterator[str]:
    allocated, grant = found.container.millicpus or 0, grant_of(found.container)
    # A claim or a balloon may be larger than the request, and a plugin may serve a part of that from shared CPUs.
    is_enough = grant.pinner != KUBELET and len(cpuset_of(found.container) | grant.kept) * 1000 >= allocated
    if allocated and allocated != 1000 * len(found.cpus) and not is_enough:
        yield f"it was allocated {counted(allocated // 1000) if allocated % 1000 == 0 else f'{allocated}m'}"


AS_MANY_AS_ALLOCATED = Check(
    id="AUDIT-01",
    then="each pinned container has as many CPUs as it was allocated",
    expected="pinned containers that have as many CPUs as they were allocated",
    kinds={"wrong-cpu-count": 40},
    observe=each_pinned("wrong-cpu-count", _offences, "recreate the pod"),
    examines=audited_names,
)
