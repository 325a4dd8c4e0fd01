"""Checks that a pinned container's threads can use all of its CPUs."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, Gap, Observation, cause, victim_names
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, counted, named, union
from support.node.parts import OF_TIME
from support.node.reading import Reading
from support.node.sample import Sample
from support.node.waits import threads_in
from support.report.grouping import group_by

# Shares of the sample's time.
ACTIVE = 0.1  # A thread competes for a CPU if it runs or waits for this long.
WAITING = 0.25  # Competing threads are held up if their waits add up to this.
IDLE = 0.2  # A CPU is unused if it is busy for less.
RUNTIMES = ("containerd", "containerd-shim", "crio", "conmon", "conmonrs")


def _squeezed(node: Reading) -> Iterator[Observation]:
    if node.sample and not node.sample.timed:
        yield Gap("the kernel does not count how long threads wait, as without CONFIG_SCHED_INFO")
    runtimes = {
        thread.affinity: thread.name
        for owner, threads in node.threads_by_owner.items()
        if owner.kind == "host"
        for thread in threads
        if thread.name in RUNTIMES
    }
    for victim in node.victims:
        if found := _inherited(node, victim, runtimes) or (node.sample and _crowded(node, victim, node.sample)):
            yield found


def _inherited(node: Reading, victim: RunningContainer, runtimes: dict[Cpus, str]) -> Cause | None:
    """Return a cause if every thread has just those of the container's CPUs that the runtime may use."""
    cpus = victim.cgroup.cpus
    masks = {thread.affinity & cpus for thread in node.threads_of(victim)}
    for theirs, runtime in runtimes.items():
        if masks == {theirs & cpus} and Cpus() < theirs & cpus < cpus:
            evidence = f"may use {named(theirs)}, and has passed that on: every thread has only {named(theirs & cpus)}"
            remedy = "upgrade to runc 1.2.7 or crun 1.25, or confine the runtime with AllowedCPUs= and not CPUAffinity="
            return cause(node, "inherited-affinity", runtime, [victim.name], f"{evidence} of {named(cpus)}", remedy)
    return None


def _crowded(node: Reading, victim: RunningContainer, sample: Sample) -> Cause | None:
    """Return a cause if threads stay on one CPU and wait for each other there, while another CPU is unused."""
    unused = Cpus(cpu for cpu in victim.cgroup.cpus if cpu in sample.cpus and sample.cpus[cpu].idle > 1 - IDLE)
    affinities = {thread.tid: thread.affinity for thread in (node.threads_of(victim) if unused else [])}
    competing = [
        thread
        for thread in threads_in(node, victim)
        if thread.tid in affinities
        and thread.ran + thread.waited >= ACTIVE
        and (affinities[thread.tid].isdisjoint(unused) or len(set(thread.seen)) == 1)
    ]
    crowds = [threads for threads in group_by(competing, lambda thread: thread.seen[-1]).values() if threads[1:]]
    held_up = [thread for threads in crowds for thread in threads]
    waited = sum(thread.waited for thread in held_up)
    cpus = Cpus(thread.seen[-1] for thread in held_up)
    if waited < WAITING or cpus & unused:
        return None
    evidence = (
        f"has {counted(len(held_up), 'thread')}, such as {held_up[0]}, on {named(cpus)}. They waited to run for "
        f"{waited * sample.seconds:.1f} s in {sample.seconds:.1f} s, with its {named(unused)} idle"
    )
    remedy = (
        "widen their affinity, or give each its own CPU"
        if union(affinities[thread.tid] for thread in held_up).isdisjoint(unused)
        else "give each its own CPU, since the kernel balances no load between those of isolcpus=domain"
    )
    return cause(node, "squeezed", victim.name, [victim.name], evidence, remedy, lost=min(waited, len(unused)))


NOT_SQUEEZED = Check(
    id="AUDIT-07",
    then="no pinned container is squeezed onto a part of its CPUs",
    expected="pinned containers that are not squeezed onto some of their CPUs",
    kinds={"squeezed": 60, "inherited-affinity": 70},
    observe=_squeezed,
    examines=victim_names,
    settles=True,
    sampled=True,
    basis=OF_TIME,
)
