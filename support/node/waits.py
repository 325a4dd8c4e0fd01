"""What a container waited for during a reading's sample. A share is of one CPU's time, summed over its threads."""

from dataclasses import dataclass

from support.cpu.allocation import RunningContainer
from support.node.cgroup_tree import upwards
from support.node.owners import scope_of
from support.node.reading import Reading
from support.node.sample import Activity, CgroupActivity, Sample

REFAULTS = 100  # Pages in a second. A container that reads back this many of those taken from it is short of memory.


@dataclass(frozen=True)
class Waits:
    """One container's waits. Without pressure stall information (PSI), the last three are upper bounds."""

    cpu: float
    quota: float
    reclaim: float
    swap: float
    io: float
    measured: bool  # By PSI.
    throttled_periods: int
    limited_by: tuple[str, str] | None  # The cgroup whose memory limit was met most often, and `max` or `high`.
    refaults: float  # In a second.

    @property
    def by_reason(self) -> dict[str, float]:
        return {"a CPU": self.cpu, "its quota": self.quota, "reclaim": self.reclaim, "swap": self.swap, "I/O": self.io}


def waits_of(node: Reading, container: RunningContainer) -> Waits | None:
    """Return the waits, or None if the container was not there during the sample."""
    sample, scope = node.sample, node.cgroup_of(container)
    if not sample or not (own := sample.cgroups.get(scope)):
        return None
    levels = {level: sample.cgroups[level] for level in upwards(scope) if level in sample.cgroups}
    levels |= node.derived(_nested).get(scope, {})
    quota = max(each.rates.get("throttled", 0) for each in levels.values())
    met = {(level, limit): each.rates.get(limit, 0) for level, each in levels.items() for limit in ("high", "max")}
    limited_by = max(met, key=met.__getitem__) if any(met.values()) else None
    swapped = own.rates.get("workingset_refault_anon", 0)
    refaults = swapped + own.rates.get("workingset_refault_file", own.rates.get("workingset_refault", 0))
    blocked = _blocked(sample, container)
    if measured := "memory stall" in own.rates:
        memory, io = own.rates["memory stall"], own.rates.get("io stall", 0)
    elif limited_by and limited_by[1] == "high" and met[limited_by] >= 1:
        # Past memory.high the kernel also puts the threads to sleep, which no counter shows.
        memory, io = max(1 - own.rates.get("ran", 0) + own.rates.get("system", 0), 0), 0
    elif refaults >= REFAULTS or (not limited_by and own.rates.get("pgscan_direct", 0) >= REFAULTS):
        memory, io = own.rates.get("system", 0) + blocked, 0
    else:
        memory, io = 0, blocked
    swap = memory * swapped / refaults if refaults else 0
    return Waits(
        cpu=max(sum(each.waited for each in threads_in(node, container)) - quota, 0),
        quota=quota,
        reclaim=memory - swap,
        swap=swap,
        io=max(io - memory, 0) if measured else io,
        measured=measured,
        throttled_periods=round(sum(each.rates.get("nr_throttled", 0) for each in levels.values()) * sample.seconds),
        limited_by=limited_by,
        refaults=refaults,
    )


def _blocked(sample: Sample, container: RunningContainer) -> float:
    """Return for how long its CPUs were idle while a thread waited for I/O, if they are its own."""
    return sum(sample.cpus[cpu].iowait for cpu in container.cgroup.cpus & sample.cpus.keys()) if container.pinned else 0


def cgroups_in(node: Reading, container: RunningContainer) -> list[CgroupActivity]:
    """Return the activity of the container's cgroup, and of those below it."""
    return list(node.derived(_nested).get(node.cgroup_of(container), {}).values())


def threads_in(node: Reading, container: RunningContainer) -> list[Activity]:
    return [thread for each in cgroups_in(node, container) for thread in each.threads]


def _nested(node: Reading) -> dict[str, dict[str, CgroupActivity]]:
    found: dict[str, dict[str, CgroupActivity]] = {}
    for path, each in node.sample.cgroups.items() if node.sample else ():
        found.setdefault(scope_of(path), {})[path] = each
    return found
