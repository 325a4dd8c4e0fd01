"""A node's counters of time at one moment: those of its CPUs, interrupts, cgroups and threads."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from support.cpu.cpulist import Cpus, parse_list
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe
from support.node.threads import TICKS

# The name and the unit of each counter that is a time. cgroup v1 has its own for some.
_TIMES = {
    "cpu.stat:usage_usec": ("ran", 1e-6),
    "cpuacct.usage": ("ran", 1e-9),
    "cpu.stat:system_usec": ("system", 1e-6),
    "cpu.stat:throttled_usec": ("throttled", 1e-6),
    "cpu.stat:throttled_time": ("throttled", 1e-9),
    "memory.pressure:some": ("memory stall", 1e-6),
    "io.pressure:some": ("io stall", 1e-6),
}


class CpuTimes(NamedTuple):
    """What a CPU has spent on anything but threads."""

    idle: float  # With `iowait`.
    iowait: float
    irq: float
    softirq: float
    steal: float


class ThreadTally(NamedTuple):
    """A thread's counters, in the units of /proc."""

    started: int
    ran: int
    waited: int
    last_cpu: int
    runnable: bool
    faults: int
    system: int
    flags: int
    policy: int
    name: str
    cgroup: str


class ProcessTally(NamedTuple):
    """A process. `seconds` has the time of the children that it has waited for."""

    parent: int
    session: int
    seconds: float


@dataclass
class CgroupTally:
    """A cgroup's counters, which include those below it. Times are in seconds."""

    at: float
    cpus: Cpus  # Empty if it has no cpuset of its own.
    counters: dict[str, float]
    processes: dict[int, ProcessTally] = field(default_factory=dict)  # Only in pods.


@dataclass(frozen=True)
class Tally:
    """The counters since the boot. `at` is in seconds since then."""

    at: float
    cpus: dict[int, CpuTimes]
    fired: dict[str, dict[int, int]]  # By interrupt and CPU.
    softirqs: dict[str, dict[int, int]]
    cgroups: dict[str, CgroupTally]
    threads: dict[int, ThreadTally]


def _tally(files: NodeFiles) -> Tally:
    cpus_in = cache(parse_list)
    cgroups: dict[str, CgroupTally] = {}
    threads: dict[int, ThreadTally] = {}
    path = ""
    for line in (files.get("tally") or "").splitlines():
        if line[0] == "T":
            _, tid, started, ran, waited, cpu, state, faults, system, flags, policy, name = line.split(" ", 11)
            times = (int(started), int(ran), int(waited), int(cpu), state == "R")
            threads[int(tid)] = ThreadTally(*times, int(faults), int(system), int(flags), int(policy), name, path)
        elif line[0] == "P":
            _, pid, parent, session, ticks = line.split()
            cgroups[path].processes[int(pid)] = ProcessTally(int(parent), int(session), int(ticks) / TICKS)
        else:
            at, cpus, counters, path = line[2:].split("\t", 3)
            cgroups[path] = CgroupTally(float(at), cpus_in(cpus), dict(map(_counter, counters.split())))
    times_by_cpu = {
        int(name[3:]): [int(each) / TICKS for each in ticks.split()[3:8]]
        for name, ticks in files.fields("/proc/stat").items()
    }
    return Tally(
        at=float(files["/proc/uptime"].split()[0]),
        cpus={cpu: CpuTimes(idle + iowait, iowait, *rest) for cpu, (idle, iowait, *rest) in times_by_cpu.items()},
        fired=_counts(files, "fired"),
        softirqs=_counts(files, "softirq"),
        cgroups=cgroups,
        threads=threads,
    )


def _counter(pair: str) -> tuple[str, float]:
    key, _, value = pair.partition("=")
    name, unit = _TIMES.get(key) or (key.partition(":")[2], 1)
    return name, int(value) * unit


def _counts(files: NodeFiles, label: str) -> dict[str, dict[int, int]]:
    return {
        name: {int(cpu): int(count) for cpu, _, count in (pair.partition("=") for pair in pairs.split())}
        for name, pairs in files.fields(label).items()
    }


TALLY = Probe(SCRIPTS / "tally.sh", _tally)
