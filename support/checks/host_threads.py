"""Checks that no thread of the host may run on a pinned CPU."""

import re
from collections.abc import Iterator

from support.checks.base import Cause, Check, Gap, Note, Observation, cause, victim_names
from support.cpu.cpulist import counted, named, union
from support.node.owners import KERNEL
from support.node.parts import Basis, Part
from support.node.reading import Reading
from support.node.threads import Thread
from support.report.grouping import group_by
from support.report.text import some_names

HIDDEN_HOST = Gap("the host's threads are hidden from the inspector, as on a node that is itself a container")
CONFINE = "confine the host to the reserved CPUs, as with AllowedCPUs= on init.scope, system.slice and user.slice"
MOVE_KERNEL = "move them to the reserved CPUs with taskset, or name the pinned CPUs in nohz_full"
MOVE_WORKERS = "write the reserved CPUs to /sys/devices/virtual/workqueue/cpumask"


def intrusion(node: Reading, kind: str, offender: str, threads: list[Thread], remedy: str, pod: str = "") -> Cause:
    reach = union({thread.affinity for thread in threads})
    victims = [each for each in node.victims_on(reach) if each.pod_uid != pod]
    cpus = reach & union(each.cgroup.cpus for each in victims)
    did = node.sample.threads if node.sample else {}
    active = [each for each in threads if each.tid in did and did[each.tid].ran and did[each.tid].seen[-1] in cpus]
    first = max(active, key=lambda thread: did[thread.tid].ran, default=threads[0])
    which = f"{counted(len(threads), 'thread')}, such as {first}," if threads[1:] else str(first)
    policy = f" under {first.real_time}" if first.real_time else ""
    evidence = f"has {which}{policy} that may run on {named(cpus)}"
    if active:
        evidence += f", and it was on CPU {did[first.tid].seen[-1]}, running for {did[first.tid].ran:.1%} of the time"
    return cause(node, kind, offender, (each.name for each in victims), evidence, remedy, dormant=not active)


def _host_threads(node: Reading) -> Iterator[Observation]:
    if KERNEL not in node.threads_by_owner:
        yield HIDDEN_HOST
    found: list[Cause] = []
    for owner, threads in node.threads_by_owner.items():
        reaching = [] if owner.pod_uid else [each for each in threads if not each.affinity.isdisjoint(node.watched)]
        for (kind, remedy), alike in group_by(reaching, _classify).items():
            if kind == "fixed":
                names = some_names(sorted({each.name for each in alike}), 3)
                yield Note(f"{counted(len(alike), 'kernel thread')} that cannot be moved may use a pinned CPU: {names}")
            elif kind != "exempt":
                name = "the kernel's work queue" if remedy == MOVE_WORKERS else owner.name
                found.append(intrusion(node, kind, name, alike, remedy))
    yield from sorted(found, key=lambda each: (each.kind != "real-time-thread", each.dormant))


def _classify(thread: Thread) -> tuple[str, str]:
    """Return the kind of finding for a thread that may run on a pinned CPU, and its remedy."""
    kind = "real-time-thread" if thread.real_time else "host-thread"
    if not thread.in_kernel:
        return kind, CONFINE
    if len(thread.affinity) == 1 or re.match(r"irq/\d+-", thread.name):  # That one follows its interrupt.
        return "exempt", ""
    if thread.name.startswith("kworker/u"):
        return kind, MOVE_WORKERS
    return ("fixed", "") if thread.has_fixed_affinity else (kind, MOVE_KERNEL)


NO_HOST_THREAD = Check(
    id="ISO-01",
    then="no thread of the host may run on a pinned CPU",
    expected="pinned containers on whose CPUs no thread of the host may run",
    kinds={"real-time-thread": 0, "host-thread": 80},
    observe=_host_threads,
    examines=victim_names,
    isolation=True,
    basis=Basis((Part.PROCESSES,), (Part.ASSIGNMENTS, Part.THREADS)),
)
