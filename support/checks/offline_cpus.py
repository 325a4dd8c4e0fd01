"""Checks that the pinned CPUs are still online."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, cause, either, symptoms, victim_names
from support.checks.cgroup_values import PINNING
from support.cpu.cpulist import Cpus, named
from support.node.parts import CONTAINERS, Basis
from support.node.reading import Reading


def _offline(node: Reading) -> Iterator[Cause]:
    for victim in node.victims:
        if gone := (victim.checkpointed or Cpus()) - node.topology.online:
            evidence = f"{'are' if len(gone) > 1 else 'is'} offline, and pinned to {victim.name}"
            remedy = f'find what has done that, and write "1" to /sys/devices/system/cpu/cpu{min(gone)}/online'
            checkpoint = symptoms("stale-checkpoint", by=[f"{node.kubelet_root}/cpu_manager_state"])
            explains = either(symptoms(*PINNING, of=[victim.name]), checkpoint)
            yield cause(node, "offline-cpu", named(gone), [victim.name], evidence, remedy, explains=explains)


STILL_ONLINE = Check(
    id="AUDIT-01",
    then="each CPU that the kubelet has pinned is online",
    expected="pinned containers whose CPUs are online",
    kinds={"offline-cpu": 12},
    observe=_offline,
    examines=victim_names,
    explaining=True,
    basis=Basis(CONTAINERS),
)
