"""Checks that nobody else has taken time on a pinned CPU, and that none of its time is unexplained."""

import math
from collections import defaultdict
from collections.abc import Iterator

from support.checks.base import Cause, Check, Gap, Note, Observation, cause, symptoms, victim_names
from support.checks.bursts import has_turnover, steady
from support.checks.cpu_contention import RUNTIMES
from support.checks.host_threads import HIDDEN_HOST, MOVE_WORKERS
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, format_list, named
from support.node.containers import HEALTH_PROBES, spec_of
from support.node.cpu_time import ENDED_PODS, WORK_QUEUE, CpuTime, Use, cpu_time
from support.node.owners import KERNEL, UNITS, Owner
from support.node.reading import Reading
from support.node.waits import cgroups_in, waits_of
from support.report.text import some_names

# Shares of one CPU's time.
NOTICEABLE = 0.05  # Less is never a finding.
HELD_UP = 0.1  # The container has suffered from a visitor if it has waited, and the visitor has run, for this long.
LARGE = 0.25  # From here on a visitor counts even while the container had no use for the CPU.
NO_SAMPLE = Gap("there is no sample of time")
_ALWAYS_THERE = ("kubelet", "systemd", "systemd-journal", "systemd-udevd", "dbus-daemon", "dbus-broker", *RUNTIMES)


def gaps_in_time(node: Reading) -> list[Gap]:
    """Return what keeps the sample from telling where the pinned CPUs' time went."""
    if not (sample := node.sample):
        return [NO_SAMPLE]
    if not sample.timed:
        return [Gap("the kernel does not count how long threads run, as without CONFIG_SCHED_INFO")]
    if KERNEL not in node.threads_by_owner:
        return [HIDDEN_HOST]
    late = (each.name for each in node.victims if not cgroups_in(node, each))
    return [Gap(f"{name} started after the sample of time") for name in late]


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
        yield from _entered(node, victim)
        yield from _unexplained(node, time, victim)
    yield from (_theft(node, time, owner, uses) for owner, uses in taken.items())
    yield from _by_the_hypervisor(node, time)


def _counts(node: Reading, time: CpuTime, victim: RunningContainer, owner: Owner, uses: list[Use]) -> bool:
    """Return whether a visitor has harmed the container, or would whenever that needs its CPUs."""
    if (share := sum(each.share for each in uses)) < NOTICEABLE:
        return False
    if time.bound[owner] >= NOTICEABLE or any(it.real_time for each in uses for it in each.threads[:1]):
        return True
    harm = min(share, _waited(node, victim))
    if _is_routine(node, owner):
        return harm >= _tolerated(node)
    if harm >= HELD_UP:
        return True
    # The affinity of short-lived processes is not known. They keep to these CPUs if nearly all their time was there.
    return share >= LARGE or sum(each.short_lived for each in uses) >= max(0.8 * time.total[owner], HELD_UP)


def took(shares: dict[int, float], seconds: float) -> str:
    """Return the text of some CPUs' shares, such as `52% of CPU 2 and 7% of CPU 3 in 2.1 s`."""
    largest = sorted((cpu for cpu in shares if shares[cpu] >= 0.005), key=lambda cpu: -shares[cpu])
    return f"{some_names([f'{shares[cpu]:.0%} of CPU {cpu}' for cpu in largest], 3)} in {seconds:.1f} s"


def seconds_of(node: Reading) -> float:
    return node.sample.seconds if node.sample else 0


def elsewhere(node: Reading) -> str:
    """Return the list of CPUs to which to confine what is not a pod's."""
    return format_list(node.reserved or node.topology.online - node.pinned)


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
        return "keep sandboxes on the reserved CPUs, as with CRI-O's infra_ctr_cpuset or an NRI plugin"
    if unit.endswith((*UNITS, ".slice")):
        return f"confine it, with `systemctl set-property {unit} AllowedCPUs={cpus}`"
    return f"move its threads, with `taskset -apc {cpus} PID`"


def _entered(node: Reading, victim: RunningContainer) -> Iterator[Observation]:
    """Yield a cause if commands that the runtime started in the container have taken its time."""
    spec = spec_of(node.pods_by_uid[victim.pod_uid], victim)
    probes = {name: spec[name] for name in HEALTH_PROBES[:2] if "exec" in spec.get(name, {})}
    told = " and ".join(f"{name} every {each.get('periodSeconds', 10)} s" for name, each in probes.items())
    if (share := sum(each.entered for each in cgroups_in(node, victim))) >= NOTICEABLE:
        offender = f"the exec probe of {victim.name}" if probes else f"what is run by exec in {victim.name}"
        evidence = f"took {share:.0%} of a CPU in {seconds_of(node):.1f} s, on the container's own "
        evidence += named(victim.cgroup.cpus) + (f": it has a {told}" if probes else "")
        remedy = "probe by httpGet, tcpSocket or grpc instead" if probes else "stop whoever runs commands in it"
        runtimes = [
            it.name for it, threads in node.threads_by_owner.items() if any(each.name in RUNTIMES for each in threads)
        ]
        own, runtime = (
            symptoms("unexplained-time", "squeezed", of=[victim.name]),
            symptoms("stolen-time", of=[victim.name]),
        )

        def explains(found: Cause) -> bool:
            return own(found) or (found.offender in runtimes and runtime(found))

        yield cause(node, "exec", offender, [victim.name], evidence, remedy, lost=share, explains=explains)
    elif probes:
        yield Note(f"{victim.name} runs a command on its own CPUs for its {told}")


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
)
