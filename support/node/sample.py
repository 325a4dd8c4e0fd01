"""What happened on a node between its first tally and its last. A share is of one CPU's time, from 0 to 1."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from support.cpu.cpulist import Cpus
from support.node.cgroup_tree import ROOT, parent_of, upwards
from support.node.tally import CgroupTally, CpuTimes, ProcessTally, Tally
from support.node.threads import KERNEL_THREAD, REAL_TIME, TICKS


class Activity(NamedTuple):
    """What one thread did."""

    tid: int
    name: str
    cgroup: str
    ran: float
    waited: float  # On a run queue.
    system: float  # The part of `ran` in the kernel.
    faults: float  # Minor page faults in a second.
    seen: tuple[int, ...]  # The CPU on which it had last run, at each tally after it had.
    lasting: bool  # It was there from the start to the end.
    starved: bool  # It was ready to run at every tally.
    in_kernel: bool
    real_time: str | None

    def __str__(self) -> str:
        return f"{self.name} (thread {self.tid})"


@dataclass
class CgroupActivity:
    """What one cgroup did."""

    rates: dict[str, float]  # By how much each counter grew in a second.
    cpus: Cpus  # Its cpuset, or the nearest one above. Empty if there is none.
    unseen: float = 0  # The share that was neither a seen thread's nor a seen cgroup's below it.
    entered: float = 0  # The share of short-lived processes that it did not start itself, in a pod.
    threads: list[Activity] = field(default_factory=list)


@dataclass(frozen=True)
class Sample:
    """The activity of a node over some seconds."""

    seconds: float
    cpus: dict[int, CpuTimes]  # As shares.
    fired: dict[str, dict[int, int]]  # By interrupt and CPU.
    softirqs: dict[str, dict[int, int]]
    threads: dict[int, Activity]  # Those that ran or waited.
    cgroups: dict[str, CgroupActivity]
    timed: bool  # Whether the kernel counts how long threads run and wait.

    def busy(self, cpu: int) -> float | None:
        return max(1 - self.cpus[cpu].idle, 0) if cpu in self.cpus else None


def sample_of(tallies: Sequence[Tally]) -> Sample | None:
    """Return the sample, or None without two tallies from one boot."""
    if len(tallies) < 2 or (seconds := tallies[-1].at - tallies[0].at) <= 0:
        return None
    first, last = tallies[0], tallies[-1]
    sightings: dict[str, list[CgroupTally]] = defaultdict(list)
    for tally in tallies:
        for path, each in tally.cgroups.items():
            sightings[path].append(each)
    # A tally takes time, so a cgroup that lasted is measured by the times at which it was read itself.
    spans = {
        path: (span if len(seen) == len(tallies) and (span := seen[-1].at - seen[0].at) > 0 else seconds)
        for path, seen in sightings.items()
    }
    threads = _activities(tallies, spans)
    older = {each.cgroup for each in last.threads.values() if each.started < first.at * TICKS}
    new = {each.cgroup for each in threads.values()} - older - first.cgroups.keys()
    cgroups = {}
    for path, seen in sightings.items():
        before = {} if path in new else seen[0].counters
        rates = {name: max(now - before.get(name, 0), 0) / spans[path] for name, now in seen[-1].counters.items()}
        cpusets = (sightings[level][-1].cpus for level in (*upwards(path), ROOT) if level in sightings)
        cgroups[path] = CgroupActivity(rates, next(filter(None, cpusets), Cpus()))
        if seen[0].processes and path not in new:
            cgroups[path].entered = max(rates.get("ran", 0) - _of_own_processes(seen[0], seen[-1]) / spans[path], 0)
    for thread in threads.values():
        cgroups[thread.cgroup].threads.append(thread)
    _find_unseen(cgroups)
    return Sample(
        seconds,
        cpus={
            cpu: CpuTimes(*(min(max(a - b, 0) / seconds, 1) for a, b in zip(now, first.cpus[cpu], strict=True)))
            for cpu, now in last.cpus.items()
            if cpu in first.cpus
        },
        fired=_grown(first.fired, last.fired),
        softirqs=_grown(first.softirqs, last.softirqs),
        threads=threads,
        cgroups=cgroups,
        timed=any(each.ran for each in last.threads.values()),
    )


def _activities(tallies: Sequence[Tally], spans: dict[str, float]) -> dict[int, Activity]:
    began, found = tallies[0].at * TICKS, {}
    latest = {tid: each for tally in tallies for tid, each in tally.threads.items()}
    for tid, now in latest.items():
        if now == tallies[0].threads.get(tid) and not now.runnable:
            continue
        seen = [each for tally in tallies if (each := tally.threads.get(tid)) and each.started == now.started]
        lasting = len(seen) == len(tallies)
        if not lasting and now.started >= began:
            seen.insert(0, now._replace(ran=0, waited=0, faults=0, system=0))
        then, span = seen[0], spans[now.cgroup]
        ran, waited = (min((a - b) / 1e9 / span, 1) for a, b in ((now.ran, then.ran), (now.waited, then.waited)))
        starved = lasting and all(each.runnable for each in seen)
        if ran or waited or starved:
            found[tid] = Activity(
                tid,
                now.name,
                now.cgroup,
                ran,
                waited,
                system=(now.system - then.system) / TICKS / span,
                faults=(now.faults - then.faults) / span,
                seen=tuple(b.last_cpu for a, b in pairwise(seen) if b.ran > a.ran) or (now.last_cpu,),
                lasting=lasting,
                starved=starved,
                in_kernel=bool(now.flags & KERNEL_THREAD),
                real_time=REAL_TIME.get(now.policy),
            )
    return found


def _of_own_processes(then: CgroupTally, now: CgroupTally) -> float:
    """Return the seconds that a cgroup's lasting processes and their descendants have run.

    A process gets the time of each child that it has waited for, so only what was started from outside is missing.
    """
    lasting = then.processes.keys() & now.processes.keys()

    def total(processes: dict[int, ProcessTally]) -> float:
        def descends(pid: int) -> bool:
            for _ in processes:
                if pid in lasting or pid not in processes:
                    break
                pid = processes[pid].parent
            return pid in lasting

        return sum(each.seconds for pid, each in processes.items() if descends(pid))

    return total(now.processes) - total(then.processes)


def _find_unseen(cgroups: dict[str, CgroupActivity]) -> None:
    below: dict[str, float] = defaultdict(float)
    for path, each in cgroups.items():
        # One that merely had no process at the first tally looks new, and has counted since long before.
        if "ran" in each.rates and not any(it.lasting for it in each.threads) and parent_of(path) in cgroups:
            each.rates["ran"] = min(each.rates["ran"], cgroups[parent_of(path)].rates.get("ran", each.rates["ran"]))
        below[parent_of(path)] += each.rates.get("ran", 0)
    for path, each in cgroups.items():
        if path != ROOT:  # The root's counter is that of the CPUs, with their interrupts.
            each.unseen = max(each.rates.get("ran", 0) - below[path] - sum(it.ran for it in each.threads), 0)
            each.entered = min(each.entered, each.unseen + sum(it.ran for it in each.threads if not it.lasting))


def _grown(then: dict[str, dict[int, int]], now: dict[str, dict[int, int]]) -> dict[str, dict[int, int]]:
    return {
        name: grown
        for name, counts in now.items()
        if (
            grown := {
                cpu: more for cpu, count in counts.items() if (more := count - then.get(name, {}).get(cpu, 0)) > 0
            }
        )
    }
