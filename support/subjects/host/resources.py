"""Compares what containers hold after an event with what they held before it."""

from collections.abc import Iterator
from dataclasses import dataclass

from support.cpu.allocation import Allocation, CgroupState
from support.cpu.cpulist import format_list
from support.matchers.base import Expectation, Finding


def _held(cgroup: CgroupState, pinned: bool) -> dict[str, str]:
    """The CPUs of a container that is not pinned follow the shared pool, and are left out."""
    return ({"CPUs": format_list(cgroup.cpus), "affinity": format_list(cgroup.affinity)} if pinned else {}) | {
        "memory nodes": format_list(cgroup.memory_nodes),
        "CPU quota": str(cgroup.quota or "none"),
        "pod's CPU quota": str(cgroup.pod_quota or "none"),
        "memory limit": str(cgroup.memory_limit or "none"),
        "pod's memory limit": str(cgroup.pod_memory_limit or "none"),
    }


@dataclass(frozen=True)
class Change:
    """One container before and after an event."""

    before: Allocation
    after: Allocation


def hold_the_same() -> Expectation[list[Change]]:
    def complaints(changes: list[Change]) -> Iterator[Finding]:
        for each in changes:
            pinned = each.before.container.pinned
            was, now = (_held(found.container.cgroup, pinned) for found in (each.before, each.after))
            for name in (name for name in was if was[name] != now[name]):
                text = f"{each.after.title} has the {name} {now[name]}, and had {was[name]}"
                yield Finding("resources-changed", text, each.after.snapshot.node)

    expected = "containers with the same CPUs, memory nodes, quotas and limits as before"
    return Expectation(expected, complaints, examined=lambda changes: [each.after.title for each in changes])
