"""Checks that no thread of the host, or of another pod's sandbox, may run on a pinned CPU."""

import re
from collections.abc import Iterator

from support.checks.base import Cause, Check, Gap, Note, Observation, cause, victim_names
from support.cpu.cpulist import named, union
from support.node.owners import KERNEL, Owner
from support.node.reading import Reading
from support.node.threads import Thread
from support.report.grouping import group_by
from support.report.text import plural, some_names

CONFINE = "confine the host to the reserved CPUs, as with AllowedCPUs= on init.scope, system.slice and user.slice"
MOVE_KERNEL = "move them to the reserved CPUs with taskset, or name the pinned CPUs in nohz_full"
MOVE_WORKERS = "write the reserved CPUs to /sys/devices/virtual/workqueue/cpumask"
CONFINE_SANDBOXES = "keep sandboxes on the reserved CPUs, as with CRI-O's infra_ctr_cpuset or an NRI plugin"


def _intrusion(node: Reading, kind: str, offender: str, threads: list[Thread], remedy: str, pod: str = "") -> Cause:
    reach = union({thread.affinity for thread in threads})
    victims = [each for each in node.victims_on(reach) if each.pod_uid != pod]
    cpus = reach & union(each.cgroup.cpus for each in victims)
    ran = node.sample.ran if node.sample else {}
    active = [thread for thread in threads if thread.tid in ran and thread.last_cpu in cpus]
    first = max(active, key=lambda thread: ran[thread.tid], default=threads[0])
    which = f"{plural(len(threads), 'thread')}, such as {first}," if threads[1:] else str(first)
    policy = f" under {first.real_time}" if first.real_time else ""
    evidence = f"has {which}{policy} that may run on {named(cpus)}"
    if active:
        evidence += f", and it was on CPU {first.last_cpu}, running for {ran[first.tid]:.1%} of the time"
    return cause(node, kind, offender, (each.name for each in victims), evidence, remedy, dormant=not active)


def _host_threads(node: Reading) -> Iterator[Observation]:
    if KERNEL not in node.threads_by_owner:
        yield Gap("the host's threads are hidden from the inspector, as on a node that is itself a container")
    found: list[Cause] = []
    for owner, threads in node.threads_by_owner.items():
        reaching = [] if owner.pod_uid else [each for each in threads if not each.affinity.isdisjoint(node.watched)]
        for (kind, remedy), alike in group_by(reaching, _classify).items():
            if kind == "fixed":
                names = some_names(sorted({each.name for each in alike}), 3)
                yield Note(f"{plural(len(alike), 'kernel thread')} that cannot be moved may use a pinned CPU: {names}")
            elif kind != "exempt":
                name = "the kernel's work queue" if remedy == MOVE_WORKERS else owner.name
                found.append(_intrusion(node, kind, name, alike, remedy))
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


def _sandboxes(node: Reading) -> Iterator[Cause]:
    for owner, threads in node.threads_by_owner.items():
        if (
            owner.kind == "sandbox"
            and owner.pod_uid not in node.own_pods
            and (reaching := _reaching(node, owner, threads))
        ):
            yield _intrusion(node, "sandbox", owner.name, reaching, CONFINE_SANDBOXES, owner.pod_uid)


def _reaching(node: Reading, sandbox: Owner, threads: list[Thread]) -> list[Thread]:
    """Return the threads that may run on a CPU that is pinned to another pod."""
    masks = {thread.affinity for thread in threads}
    masks = {mask for mask in masks if any(each.pod_uid != sandbox.pod_uid for each in node.victims_on(mask))}
    return [thread for thread in threads if thread.affinity in masks]


def have_no_host_thread() -> Check[Reading]:
    return Check("pinned containers on whose CPUs no thread of the host may run", _host_threads, victim_names)


def have_no_other_sandbox() -> Check[Reading]:
    return Check("pinned containers on whose CPUs no other pod's sandbox may run", _sandboxes, victim_names)
