"""A node's threads, the cgroup of each process, and the time that each CPU has been idle."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from support.cpu.cpulist import Cpus, parse_list
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe

TICKS = 100  # In a second, wherever /proc counts in ticks.
REAL_TIME = {1: "SCHED_FIFO", 2: "SCHED_RR", 6: "SCHED_DEADLINE"}
_KERNEL_THREAD, _FIXED_AFFINITY = 0x00200000, 0x04000000


class Thread(NamedTuple):
    """A thread. Times are in seconds, and `started` counts from the node's boot."""

    pid: int
    tid: int
    name: str
    affinity: Cpus
    flags: int
    started: float
    last_cpu: int
    real_time: str | None  # Its scheduling policy, if that is a real-time one.
    ran: float
    waited: float  # On a run queue.

    @property
    def in_kernel(self) -> bool:
        return bool(self.flags & _KERNEL_THREAD)

    @property
    def has_fixed_affinity(self) -> bool:
        return bool(self.flags & _FIXED_AFFINITY)

    def __str__(self) -> str:
        return f"{self.name} (thread {self.tid})"


@dataclass(frozen=True)
class Threads:
    """The threads of a node at one moment."""

    uptime: float
    booted: int  # In seconds since 1970.
    threads: list[Thread]
    cgroups: dict[int, str]  # By process id.
    idle: dict[int, float]  # Seconds since the boot, by CPU.
    timed: bool  # Whether the kernel counts how long threads run and wait.


def _threads(files: NodeFiles) -> Threads:
    cpus_in = cache(parse_list)
    cgroups = {int(pid): cgroup for pid, cgroup in files.fields("process").items()}
    threads = []
    for line in files["thread"].splitlines():
        pid, tid, affinity, flags, started, cpu, policy, ran, waited, name = line.split(" ", 9)
        if int(pid) in cgroups:  # Otherwise it ended while the node was being read.
            times = (0.0, 0.0) if ran == "-" else (int(ran) / 1e9, int(waited) / 1e9)
            facts = (cpus_in(affinity), int(flags), int(started) / TICKS, int(cpu), REAL_TIME.get(int(policy)))
            threads.append(Thread(int(pid), int(tid), name, *facts, *times))
    stat = files.fields("/proc/stat")
    return Threads(
        uptime=float(files["/proc/uptime"].split()[0]),
        booted=int(stat["btime"]),
        threads=threads,
        cgroups=cgroups,
        idle={
            int(name[3:]): sum(map(int, ticks.split()[3:5])) / TICKS
            for name, ticks in stat.items()
            if re.fullmatch(r"cpu\d+", name)
        },
        timed=any(thread.ran for thread in threads),
    )


THREADS = Probe(SCRIPTS / "threads.sh", _threads)
