"""Checks that nobody else has taken time on a pinned CPU, and that none of its time is unexplained."""

import math
from collections import defaultdict
from collections.abc import Iterator

from support.checks import sandboxes
from support.checks.base import Cause, Check, Observation, cause, symptoms, victim_names
from support.checks.bursts import has_turnover, steady
from support.checks.cpu_contention import RUNTIMES
from support.checks.exec_time import entered, left_behind
from support.checks.host_threads import MOVE_WORKERS
from support.checks.shares import HELD_UP, LARGE, NOTICEABLE, gaps_in_time, seconds_of, took
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, format_list, union
from support.node.cpu_time import ENDED_PODS, WORK_QUEUE, CpuTime, Use, cpu_time
from support.node.owners import UNITS, Owner
from support.node.parts import OF_TIME
from support.node.reading import Reading
from support.node.waits import waits_of
from support.report.text import some_names

_ALWAYS_THERE = ("kubelet", "systemd", "systemd-journal", "systemd-udevd", "dbus-daemon", "dbus-broker", *RUNTIMES)


def _is_routine(node: Reading, owner: Owner) -> bool:
    """Return whether its work is what any node does to run pods, which the kernel puts on whichever CPU is idle."""
    threads = node.threads_by_owner.get(owner, [])
    if owner.pod_uid and not owner.is_handmade:
        return owner.pod_uid in node.own_pods or not threads or node.age_of(threads) < node.settling_seconds
    return owner.kind == "kernel" or owner == ENDED_PODS or any(each.name in _ALWAYS_THERE for each in threads)


def _tolerated(node: Reading) -> float:
    """Return the harm from which routine work counts. Starting and stopping a pod takes much of it."""
    return LARGE if node.derived(has_turnover) else HELD_UP


def _waited(node: Reading, victim: RunningContainer) -> float:
    return waits.cpu if (waits := waits_of(node, victim)) else 0


def _thefts(node: Reading) -> Iterator[Observation]:
    yield from gaps_in_time(node)
    if not (time := cpu_time(node)):
        return
    taken: dict[Owner, dict[int, Use]] = defaultdict(dict)
    for victim in node.victims:
        visitors: dict[Owner, dict[int, Use]] = defaultdict(dict)
        for cpu in sorted(victim.cgroup.cpus & time.uses.keys()):
            for use in time.uses[cpu]:
                if use.kind == "other" and use.owner:
                    visitors[use.owner][cpu] = use
        for owner, uses in visitors.items():
            if _counts(node, time, victim, owner, list(uses.values())):
                taken[owner] |= uses
        yield from entered(node, victim)
        yield from left_behind(node, victim)
        yield from _unexplained(node, time, victim)
    yield from (_theft(node, time, owner, uses) for owner, uses in taken.items())
    yield from _by_the_hypervisor(node, time)


def _counts(node: Reading, time: CpuTime, victim: RunningContainer, owner: Owner, uses: list[Use]) -> bool:
    """Return whether a visitor has harmed the container, or would whenever that needs its CPUs."""
    if (share := sum(each.share for each in uses)) < NOTICEABLE:
        return False
    # Each CPU has kernel threads of its own, so that those are bound to it tells of no mistake.
    if owner.kind == "kernel":
        is_placed = time.bound[owner] and share >= _tolerated(node)
    else:
        is_placed = time.bound[owner] >= NOTICEABLE or any(it.real_time for each in uses for it in each.threads[:1])
    if is_placed:
        return True
    harm = min(share, _waited(node, victim))
    if _is_routine(node, owner):
        return harm >= _tolerated(node)
    if harm >= HELD_UP:
        return True
    # The affinity of short-lived processes is not known. They keep to these CPUs if nearly all their time was there.
    return share >= LARGE or sum(each.short_lived for each in uses) >= max(0.8 * time.total[owner], HELD_UP)


def elsewhere(node: Reading) -> str:
    """Return the list of CPUs to which to confine what is not a pod's."""
    pinned = union(each.checkpointed or each.cgroup.cpus for each in node.containers if each.pinned)
    return format_list(node.reserved or node.topology.online - pinned - node.held_by_others)


def _theft(node: Reading, time: CpuTime, owner: Owner, uses: dict[int, Use]) -> Cause:
    share, brief = sum(each.share for each in uses.values()), sum(each.short_lived for each in uses.values())
    first = max((it for each in uses.values() for it in each.threads), key=lambda it: it.ran, default=None)
    evidence = f"took {took({cpu: each.share for cpu, each in uses.items()}, seconds_of(node))}"
    if brief > share / 2:
        evidence += ", with short-lived processes" + (f" such as {first.name}" if first and not first.lasting else "")
    elif first:
        evidence += f", with {first}" + (f" under {first.real_time}" if first.real_time else "")
    victims = (each.name for each in node.victims_on(Cpus(uses)))
    explains = symptoms("host-thread", "real-time-thread", "sandbox", by=[owner.name])
    kind = "stolen-by-kernel" if owner.kind == "kernel" else "stolen-time"
    # A container's start brings the node's own daemons to its CPUs for a while, but no other unit.
    routine, remedy = _is_routine(node, owner), _remedy(node, owner)
    everyday = routine or (share < LARGE and time.bound[owner] < NOTICEABLE)
    age = math.inf if owner.is_handmade or (owner.kind == "host" and not routine) else None
    return cause(
        node, kind, owner.name, victims, evidence, remedy, lost=share, explains=explains, age=age, everyday=everyday
    )


def _remedy(node: Reading, owner: Owner) -> str:
    cpus, unit = elsewhere(node), owner.name.rpartition("/")[2]
    if owner == WORK_QUEUE:
        return MOVE_WORKERS
    if owner.name.endswith(" kworker"):
        return "stop what queues work on that CPU, which the thread's name tells: an interrupt, a timer or a program"
    if owner.pod_uid:
        return "recreate its pod, and find what has given it those CPUs"
    if owner == ENDED_PODS:
        return sandboxes.REMEDY
    if unit.endswith((*UNITS, ".slice")):
        return f"confine it, with `systemctl set-property {unit} AllowedCPUs={cpus}`"
    return f"move its threads, with `taskset -apc {cpus} PID`"


def _unexplained(node: Reading, time: CpuTime, victim: RunningContainer) -> Iterator[Cause]:
    held_up, shares, suspects = _waited(node, victim) >= _tolerated(node), {}, defaultdict[str, float](float)
    for cpu in victim.cgroup.cpus & time.uses.keys():
        share, candidates = time.unexplained(cpu), time.unplaced[cpu]
        routine = 0 if held_up else sum(left for owner, left in candidates.items() if _is_routine(node, owner))
        if share - routine >= (HELD_UP if held_up else LARGE):
            shares[cpu] = share
            suspects.update({owner.name: left for owner, left in candidates.items() if left >= NOTICEABLE})
    if shares:
        evidence = f"took {took(shares, seconds_of(node))}"
        if suspects:
            evidence += f". It may be {some_names(sorted(suspects, key=lambda name: -suspects[name]), 3)}"
        remedy = "find who ran there with `nodespec show --trace`"
        if node.trace:
            remedy = "no thread had it, so look for interrupts that the kernel does not time, and for the firmware's"
        offender = f"something unexplained beside {victim.name}"
        yield cause(
            node,
            "unexplained-time",
            offender,
            [victim.name],
            evidence,
            remedy,
            lost=sum(shares.values()),
            everyday=True,
        )


def _by_the_hypervisor(node: Reading, time: CpuTime) -> Iterator[Cause]:
    stolen = {cpu: each.share for cpu, uses in time.uses.items() for each in uses if each.kind == "hypervisor"}
    if shares := {cpu: share for cpu, share in stolen.items() if share >= NOTICEABLE}:
        victims, evidence = (
            (each.name for each in node.victims_on(Cpus(shares))),
            f"took {took(shares, seconds_of(node))}",
        )
        remedy = "give the virtual machine host CPUs of its own"
        yield cause(node, "stolen-time", "the hypervisor", victims, evidence, remedy, lost=sum(shares.values()))


NO_STOLEN_TIME = Check(
    id="AUDIT-10",
    then="nobody else takes time on a pinned CPU, and none of its time is unexplained",
    expected="pinned containers from whose CPUs nobody takes time",
    kinds={"exec": 52, "stolen-time": 53, "stolen-by-kernel": 56, "unexplained-time": 58},
    observe=steady(_thefts),
    examines=victim_names,
    settles=True,
    sampled=True,
    basis=OF_TIME,
)
