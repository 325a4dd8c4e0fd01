"""A node's threads, and the cgroup of each process."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from support.cpu.cpulist import Cpus, parse_list
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe

TICKS = 100  # In a second, wherever /proc counts in ticks.
REAL_TIME = {1: "SCHED_FIFO", 2: "SCHED_RR", 6: "SCHED_DEADLINE"}
KERNEL_THREAD, _FIXED_AFFINITY = 0x00200000, 0x04000000


class Thread(NamedTuple):
    """A thread. `started` is in seconds since the node's boot."""

    pid: int
    tid: int
    name: str
    affinity: Cpus
    flags: int
    started: float
    real_time: str | None  # Its scheduling policy, if that is a real-time one.

    @property
    def in_kernel(self) -> bool:
        return bool(self.flags & KERNEL_THREAD)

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
    huge_pages: dict[int, int]  # The bytes that each process has mapped, if any.


def _threads(files: NodeFiles) -> Threads:
    cpus_in = cache(parse_list)
    cgroups = {int(pid): cgroup for pid, cgroup in files.fields("process").items()}
    threads = []
    for line in files["thread"].splitlines():
        pid, tid, affinity, flags, started, _cpu, policy, name = line.split(" ", 7)
        if int(pid) in cgroups:  # Otherwise it ended while the node was being read.
            facts = (cpus_in(affinity), int(flags), int(started) / TICKS, REAL_TIME.get(int(policy)))
            threads.append(Thread(int(pid), int(tid), name, *facts))
    return Threads(
        uptime=float(files["/proc/uptime"].split()[0]),
        booted=int(files.fields("/proc/stat")["btime"]),
        threads=threads,
        cgroups=cgroups,
        huge_pages={int(pid): int(kilobytes) * 1024 for pid, kilobytes in files.fields("huge-pages").items()},
    )


THREADS = Probe(SCRIPTS / "threads.sh", _threads)
