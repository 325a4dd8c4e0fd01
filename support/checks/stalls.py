"""Checks that a container has not waited for its quota, for reclaim, for swap or for I/O."""

import math
from collections.abc import Iterator

from support.checks.base import Cause, Check, Note, Observation, cause, symptoms, victim_names
from support.checks.shares import LARGE, NOTICEABLE, gaps_in_time, seconds_of
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import counted
from support.kubelet.cgroup_values import amount_in
from support.node.cgroup_tree import CGROUP_TREE, parent_of
from support.node.grants import is_the_kubelets
from support.node.parts import OF_TIME
from support.node.reading import Reading
from support.node.waits import Waits, waits_of
from support.report.text import size

RAISE_CPU = "raise or remove its CPU limit. From 1.33 on, a kubelet gives a new pinned pod no quota"
NO_QUOTAS = "raise its CPU limit, or set cpuCFSQuota to false: a kubelet exempts only what it has pinned itself"


def _waiting(node: Reading) -> Iterator[tuple[RunningContainer, Waits]]:
    """Yield the waits of the pinned containers, and of any that the question names."""
    for each in node.victims if node.is_whole else node.examined:
        if waits := waits_of(node, each):
            yield each, waits


def _throttled(node: Reading) -> Iterator[Observation]:
    for each, waits in _waiting(node):
        if waits.throttled_periods:
            periods = counted(waits.throttled_periods, "period")
            evidence = f"was throttled in {periods} during {seconds_of(node):.1f} s, for {waits.quota:.1%} of the time"
            if each.pinned or waits.quota >= NOTICEABLE:
                remedy = NO_QUOTAS if each.pinned and not is_the_kubelets(each) else RAISE_CPU
                yield cause(node, "throttled", each.name, [each.name], evidence, remedy, lost=waits.quota)
            else:
                yield Note(f"{each.name} {evidence}")


def _stalled(node: Reading) -> Iterator[Observation]:
    yield from gaps_in_time(node)
    for each, waits in _waiting(node):
        if (lost := waits.reclaim + waits.swap) >= NOTICEABLE:
            yield _short_of_memory(node, each, waits, lost)
        if waits.io >= LARGE:
            evidence = f"waited for I/O {_for(node, waits, waits.io)}"
            remedy = "keep file I/O out of the threads that must not wait, and find who else uses its disk"
            yield cause(node, "io-wait", each.name, [each.name], evidence, remedy, lost=waits.io)


def _for(node: Reading, waits: Waits, share: float) -> str:
    return f"for {'' if waits.measured else 'up to '}{min(share, 1):.0%} of {seconds_of(node):.1f} s"


def _short_of_memory(node: Reading, container: RunningContainer, waits: Waits, lost: float) -> Cause:
    kind = "swap" if waits.swap > waits.reclaim else "reclaim"
    where, remedy = "since the node is short of memory", "free memory on its NUMA nodes, and reserve more for the host"
    if waits.limited_by:
        (cgroup, limit), scope = waits.limited_by, node.cgroup_of(container)
        whose = {scope: "its", parent_of(scope): "its pod's"}.get(cgroup, f"{cgroup.rpartition('/')[2]}'s")
        amount = amount_in(CGROUP_TREE.of(node.files).settings.get(cgroup, {}).get(f"memory.{limit}", ""))
        where = f"at {whose} {'memory limit' if limit == 'max' else 'memory.high'}"
        where += f" of {size(int(amount))}" if amount < math.inf else ""
        if whose.startswith("its"):
            remedy = "raise its memory limit, to hold the files that it reads as well"
    evidence = f"stalled in {kind} {where}, {_for(node, waits, lost)}"
    evidence += f", and read back {waits.refaults:.0f} pages a second" if waits.refaults >= 1 else ""
    explains = symptoms(
        "io-wait", "interrupt-time", "unexplained-time", "tlb-shootdowns", "stolen-by-kernel", of=[container.name]
    )
    name, age = container.name, math.inf if waits.limited_by else None
    return cause(node, kind, name, [name], evidence, remedy, lost=lost, explains=explains, age=age)


NOT_THROTTLED = Check(
    id="AUDIT-02",
    expected="containers that are not throttled",
    kinds={"throttled": 50},
    observe=_throttled,
    examines=victim_names,
    about="pods",
    sampled=True,
    basis=OF_TIME,
)
NOT_STALLED = Check(
    id="AUDIT-10",
    then="no pinned container stalls in reclaim, in swap or on I/O",
    expected="pinned containers that do not stall",
    kinds={"reclaim": 51, "swap": 51, "io-wait": 57},
    observe=_stalled,
    examines=victim_names,
    about="pods",
    probes=[CGROUP_TREE],
    settles=True,
    sampled=True,
    basis=OF_TIME,
)
