"""Checks that interrupts, softirqs and TLB shootdowns take no time from a pinned CPU, and names what sends them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from support.checks import interrupts, packet_steering
from support.checks.base import Cause, Check, Observation, cause, either, symptoms, victim_names
from support.checks.bursts import steady
from support.checks.packet_steering import RPS_MASKS
from support.checks.shares import LARGE, NOTICEABLE, gaps_in_time, took
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, counted, named, union
from support.node.cpu_time import CpuTime, cpu_time
from support.node.parts import OF_TIME
from support.node.reading import Reading
from support.node.sample import Sample
from support.node.waits import threads_in
from support.report.text import some_names

# In a second, on one CPU.
FREQUENT = 20  # From here on, interrupts may be what the kernel has left untimed.
STEERED, DIRECTED = 50, 200  # From here on, what an RPS mask or an affinity sends counts whatever time it takes.
OWN_SHOOTDOWNS, ANY_SHOOTDOWNS = 50, 1000
# A container's own packets, I/O and timers raise these.
_OWN_WORK = ("NET_RX", "NET_TX", "BLOCK", "TASKLET", "HRTIMER")


class Source(NamedTuple):
    offender: str
    does: str
    remedy: str


class Sent(NamedTuple):
    """What one source has sent to one CPU."""

    source: Source
    times: int
    floods: bool = False  # Somebody has aimed it there, and it comes so often that it counts whatever time it takes.


def _interrupted(node: Reading) -> Iterator[Observation]:
    yield from gaps_in_time(node)
    if not (time := cpu_time(node)) or not (sample := node.sample):
        return
    taken: dict[Source, dict[int, float]] = defaultdict(dict)
    sendings: dict[Source, list[Sent]] = defaultdict(list)
    for victim in node.victims:
        for cpu in (victim.cgroup.cpus - interrupts.accepts_interrupts(node, victim)) & time.uses.keys():
            timed = sum(each.share for each in time.uses[cpu] if each.kind in ("interrupts", "softirq"))
            untimed = max(time.unexplained(cpu) - sum(time.unplaced[cpu].values()), 0)
            is_suspect = (
                timed + untimed >= NOTICEABLE or cpu in node.derived(_steered) or cpu in node.derived(_directed)
            )
            if is_suspect and (sent := _most_sent(node, sample, time, victim, cpu, timed)):
                taken[sent.source][cpu] = timed + (untimed if sent.times >= FREQUENT * sample.seconds else 0)
                sendings[sent.source].append(sent)
        yield from _shootdowns(node, sample, victim)
    for source, shares in taken.items():
        if (lost := sum(shares.values())) >= NOTICEABLE or any(each.floods for each in sendings[source]):
            (offender, does, remedy), victims = source, [each.name for each in node.victims_on(Cpus(shares))]
            times = sum(each.times for each in sendings[source])
            evidence = f"{does} {counted(times, 'time')}, which took {took(shares, sample.seconds)}"
            explains = _symptoms(offender, victims)
            yield cause(
                node, "interrupt-time", offender, victims, evidence, remedy, lost=lost, explains=explains, everyday=True
            )


def _steered(node: Reading) -> Cpus:
    """Return the pinned CPUs to which an RPS mask sends packets often. Most kernels only sample the time that takes.

    Each batch of packets comes by a call from another CPU, which a container's own packets on its loopback do not.
    """
    if not (sample := node.sample):
        return Cpus()
    masks = union(mask for queues in RPS_MASKS.of(node.files).values() for mask in queues.values()) & node.watched
    calls = [sample.fired.get(each.id, {}) for each in node.interrupts if masks and "Function call" in each.name]
    received, least = sample.softirqs.get("NET_RX", {}), STEERED * sample.seconds
    return Cpus(cpu for cpu in masks if min(received.get(cpu, 0), sum(each.get(cpu, 0) for each in calls)) >= least)


def _directed(node: Reading) -> dict[int, set[str]]:
    """Return, by CPU, the interrupts that come often and that somebody has allowed only on pinned CPUs."""
    found: dict[int, set[str]] = {}
    if not (sample := node.sample):
        return found
    for each in node.interrupts:
        if each.of_a_device and not each.managed and each.allowed and each.allowed <= node.watched:
            for cpu, count in sample.fired.get(each.id, {}).items():
                if count >= DIRECTED * sample.seconds:
                    found.setdefault(cpu, set()).add(str(each))
    return found


def _symptoms(offender: str, victims: list[str]) -> Callable[[Cause], bool]:
    return either(
        symptoms("interrupt", "packet-steering", by=[offender]),
        symptoms("unexplained-time", "stolen-by-kernel", of=victims),
    )


def _most_sent(
    node: Reading, sample: Sample, time: CpuTime, victim: RunningContainer, cpu: int, timed: float
) -> Sent | None:
    """Return what sends the most work to the CPU, and how often. None if it is the container's own doing."""
    received = sample.softirqs.get("NET_RX", {}).get(cpu, 0)
    owners = node.derived(interrupts.pods_by_interrupt)
    fired = [(each, sample.fired.get(each.id, {}).get(cpu, 0)) for each in node.interrupts if each.of_a_device]
    device, count = max(fired, key=lambda pair: pair[1], default=(None, 0))
    steering = [
        name for name, queues in RPS_MASKS.of(node.files).items() if any(cpu in each for each in queues.values())
    ]
    if steering and received > 2 * count:
        others = f", as do those of {some_names(steering[1:], 3)}," if steering[1:] else ""
        does = f"has an RPS mask that steers packets to a pinned CPU{others}: NET_RX ran there"
        source = Source(f"the interface {steering[0]}", does, packet_steering.REMEDY)
        return Sent(source, received, floods=cpu in node.derived(_steered))
    is_busy = sum(each.share for each in time.uses[cpu] if each.kind in ("threads", "processes")) >= NOTICEABLE
    if device and count >= FREQUENT * sample.seconds:
        if victim.pod_uid in owners.get(device.id, ()) or (device.managed and is_busy):
            return None
        remedy = (
            "boot with the pinned CPUs in isolcpus=managed_irq" if device.managed else interrupts.remedy_for(device)
        )
        return Sent(
            Source(str(device), "came", remedy), count, floods=str(device) in node.derived(_directed).get(cpu, ())
        )
    kinds = {kind: each[cpu] for kind, each in sample.softirqs.items() if cpu in each}
    kind = max(kinds, key=kinds.__getitem__, default=None)
    if timed < 2 * NOTICEABLE or not kind or (is_busy and (kind in _OWN_WORK or timed < LARGE)):
        return None
    remedy = "find what raises it with `nodespec show --trace`, and name the pinned CPUs in nohz_full and rcu_nocbs"
    return Sent(Source(f"the softirq {kind}", "ran", remedy), kinds[kind])


def _shootdowns(node: Reading, sample: Sample, victim: RunningContainer) -> Iterator[Cause]:
    """A CPU gets a shootdown when a mapping changes in the process that it runs, so the sender is seldom a stranger."""
    counts = {cpu: count for cpu, count in sample.fired.get("TLB", {}).items() if cpu in victim.cgroup.cpus}
    rate, threads = max(counts.values(), default=0) / sample.seconds, threads_in(node, victim)
    if rate < OWN_SHOOTDOWNS or sum(each.ran for each in threads) < NOTICEABLE:
        return
    told = f"{counted(sum(counts.values()), 'TLB shootdown')} to {named(Cpus(counts))} in {sample.seconds:.1f} s"
    sender = max(threads, key=lambda each: each.faults)
    if sender.faults >= rate / 2 and sender.system >= NOTICEABLE and sender.lasting:
        evidence = (
            f"has sent {told} itself: {sender} maps and unmaps memory, with {sender.faults:.0f} page faults a second"
        )
        remedy = "have the program keep the memory that it has mapped, as with a pool or its allocator's trim threshold"
        explains = symptoms("unexplained-time", "interrupt-time", of=[victim.name])
        yield cause(
            node, "tlb-shootdowns", victim.name, [victim.name], evidence, remedy, lost=sender.system, explains=explains
        )
    elif rate >= ANY_SHOOTDOWNS:
        evidence = f"has got {told}, and no thread of its own was seen to map memory"
        remedy = "turn off what moves its pages: kernel.numa_balancing, vm.compaction_proactiveness and khugepaged"
        yield cause(node, "tlb-shootdowns", victim.name, [victim.name], evidence, remedy)


NO_INTERRUPT_TIME = Check(
    id="AUDIT-10",
    then="no interrupt, softirq or TLB shootdown takes time on a pinned CPU",
    expected="pinned containers from whose CPUs interrupts take no time",
    kinds={"interrupt-time": 54, "tlb-shootdowns": 55},
    observe=steady(_interrupted),
    examines=victim_names,
    probes=[RPS_MASKS],
    settles=True,
    sampled=True,
    basis=OF_TIME,
)
