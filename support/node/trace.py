"""Who ran on each traced CPU, according to the kernel's tracer."""

from collections.abc import Mapping
from typing import NamedTuple

from support.node.files import NodeFiles


class Turn(NamedTuple):
    """The share of one CPU's time that a thread had. Thread 0 is the idle one."""

    cpu: int
    tid: int
    share: float
    name: str
    cgroup: str | None  # None if neither it nor an ancestor was seen in one.


def turns_in(trace: NodeFiles, cgroups: Mapping[int, str]) -> list[Turn]:
    """Return the turns. `cgroups` has that of each known thread, and one that has ended is in its parent's."""
    parents = {int(child): int(parent) for child, parent in trace.fields("forked").items()}
    known = {int(tid): cgroup for tid, cgroup in trace.fields("moved").items()} | dict(cgroups)

    def cgroup_of(tid: int) -> str | None:
        for _ in parents:
            if tid in known or tid not in parents:
                break
            tid = parents[tid]
        return known.get(tid)

    lines = (line.split(" ", 3) for line in (trace.get("ran") or "").splitlines())
    return [Turn(int(cpu), int(tid), float(share), name, cgroup_of(int(tid))) for cpu, tid, share, name in lines]
