"""Where the time of each pinned CPU went during a reading's sample."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from support.cpu.cpulist import Cpus, union
from support.node.cgroup_tree import parent_of
from support.node.owners import UNITS, Owner, pod_uid_in
from support.node.placement import NEGLIGIBLE, Doer, Work, place
from support.node.reading import Reading
from support.node.sample import Activity, Sample
from support.node.tally import TALLY
from support.node.trace import turns_in

Kind = Literal["threads", "processes", "other", "interrupts", "softirq", "hypervisor", "idle", "unexplained"]
_TITLES = {"threads": "its threads", "processes": "its other processes", "softirq": "softirq {}"}
WORK_QUEUE = Owner("kernel", "the kernel's work queue")
ENDED_PODS = Owner("host", "containers that have ended")
_SOFTIRQ, _IRQ = Owner("kernel", "softirqs"), Owner("kernel", "interrupts")


@dataclass
class Use:
    """A share of one CPU's time. `threads` and `processes` are those of the container that has the CPU."""

    kind: Kind
    name: str = ""
    share: float = 0
    owner: Owner | None = None
    short_lived: float = 0  # The part of the share.
    threads: list[Activity] = field(default_factory=list)  # Those that were seen there, the busiest first.

    @property
    def title(self) -> str:
        return _TITLES.get(self.kind, "{}").format(self.name).strip() or self.kind


@dataclass(frozen=True)
class CpuTime:
    """The uses of each pinned CPU, which add up to 1."""

    uses: dict[int, list[Use]]
    unplaced: dict[int, dict[Owner, float]]  # By CPU: whose time may be in its unexplained share.
    total: dict[Owner, float]  # What each owner has used on the whole node.
    bound: dict[Owner, float]  # The part of that which may use no CPU but the pinned ones.

    def unexplained(self, cpu: int) -> float:
        return sum(each.share for each in self.uses[cpu] if each.kind == "unexplained")


def cpu_time(node: Reading) -> CpuTime | None:
    return node.derived(_cpu_time)


def _cpu_time(node: Reading) -> CpuTime | None:
    if not (sample := node.sample):
        return None
    works, threads = _works(node, sample)
    time = CpuTime({}, {}, total=defaultdict(float), bound=defaultdict(float))
    for work in works:
        time.total[work.doer.owner] += work.left
        time.bound[work.doer.owner] += work.left if work.allowed <= node.watched else 0
    if node.trace:
        _add_traced(node, sample, works, threads)
    busy = {cpu: max(1 - each.idle - each.steal, 0) for cpu, each in sample.cpus.items()}
    # Unless the kernel times interrupts, a thread's time includes those that hit it. So theirs is set apart first.
    for cpu, each in sample.cpus.items():
        busy[cpu] -= min(each.irq + each.softirq, busy[cpu])
    room = place(works, busy, node.watched)
    placed: dict[int, list[Work]] = defaultdict(list)
    for work in works:
        for cpu in work.placed:
            placed[cpu].append(work)
    unplaced = [work for work in works if work.left > NEGLIGIBLE]
    for victim in node.victims:
        own = Owner("container", victim.name, victim.pod_uid)
        for cpu in victim.cgroup.cpus & sample.cpus.keys():
            time.uses[cpu] = list(_uses(node, sample, cpu, own, placed[cpu], threads, room[cpu]))
            time.unplaced[cpu] = defaultdict(float)
            for work in (each for each in unplaced if room[cpu] > 5 * NEGLIGIBLE and cpu in each.allowed):
                time.unplaced[cpu][work.doer.owner] += work.left
    return time


def kernel_owner(name: str) -> Owner:
    """Return the owner of a kernel thread's time."""
    if name.startswith("ksoftirqd/"):
        return _SOFTIRQ
    if name.startswith("irq/"):
        return _IRQ
    if name.startswith("kworker/u"):
        return WORK_QUEUE
    return Owner("kernel", f"the kernel's {re.split('[/:]', name)[0]}")


def _works(node: Reading, sample: Sample) -> tuple[list[Work], dict[Work, list[Activity]]]:
    """Return all the work that was counted, and the threads that each piece consists of."""
    online, holder = node.topology.online, {cpu: each.cgroup.cpus for each in node.victims for cpu in each.cgroup.cpus}
    affinities = {each.tid: each.affinity for it in (node.before, node) if it for each in it.threads.threads}
    masks: dict[str, set[Cpus]] = defaultdict(set)
    for thread in node.threads.threads:
        masks[node.threads.cgroups[thread.pid]].add(thread.affinity)
    parents = set(map(parent_of, sample.cgroups))
    works: dict[tuple[Doer, Cpus, Cpus], Work] = {}
    threads: dict[Work, list[Activity]] = defaultdict(list)

    def add(doer: Doer, share: float, allowed: Cpus, seen: Cpus) -> Work:
        if (doer, allowed, seen) not in works:
            confined = bool(allowed) and allowed <= holder.get(min(allowed), Cpus())
            works[doer, allowed, seen] = Work(doer, 0, allowed, seen, confined)
        works[doer, allowed, seen].left += share
        return works[doer, allowed, seen]

    for path, cgroup in sample.cgroups.items():
        owner, cpuset = node.owners.of(path), cgroup.cpus or online
        # A child has its parent's affinity, unless it was seen elsewhere.
        brief = Cpus(cpu for each in cgroup.threads if not each.lasting for cpu in each.seen)
        inherited = (union(masks[path]) & cpuset or cpuset) | brief
        for each in (each for each in cgroup.threads if each.ran):
            seen, whose = Cpus(each.seen), kernel_owner(each.name) if each.in_kernel and not owner.pod_uid else owner
            allowed = affinities.get(each.tid, inherited) & cpuset | seen
            threads[add(Doer(whose, each.lasting), each.ran, allowed, seen)].append(each)
        if cgroup.unseen > NEGLIGIBLE:
            if path in parents and not masks[path] and owner.kind != "container" and not path.endswith(UNITS):
                owner = (
                    ENDED_PODS if pod_uid_in(path) or "kubepods" in path else Owner("host", f"ended units of {path}")
                )
            add(Doer(owner, lasting=False), cgroup.unseen, inherited, brief)
    return list(works.values()), threads


def _add_traced(node: Reading, sample: Sample, works: list[Work], threads: dict[Work, list[Activity]]) -> None:
    """Add what the tracer saw, and keep the counted work off those CPUs. It sees none on which no thread took turns."""
    cgroups = {tid: each.cgroup for tally in node.tallies for tid, each in TALLY.of(tally).threads.items()}
    turns = turns_in(node.trace, cgroups) if node.trace else []
    traced = Cpus(turn.cpu for turn in turns)
    for work in works if traced else ():
        work.allowed -= traced
    for turn in (each for each in turns if each.tid):
        activity = sample.threads.get(turn.tid)
        owner = node.owners.of(turn.cgroup) if turn.cgroup else Owner("host", f"the program {turn.name}")
        if activity.in_kernel if activity else turn.name.startswith("kworker/"):
            owner = kernel_owner(turn.name)
        here = Cpus({turn.cpu})
        works.append(Work(Doer(owner, bool(activity and activity.lasting)), turn.share, here, here, confined=False))
        threads[works[-1]] = [activity] if activity else []


def _uses(
    node: Reading,
    sample: Sample,
    cpu: int,
    own: Owner,
    works: list[Work],
    threads: dict[Work, list[Activity]],
    unexplained: float,
) -> Iterator[Use]:
    times = sample.cpus[cpu]
    scale = min(max(1 - times.idle - times.steal, 0) / (times.irq + times.softirq or 1), 1)
    uses = {_IRQ: Use("interrupts", share=times.irq * scale), _SOFTIRQ: Use("softirq", share=times.softirq * scale)}
    lasting, brief = Use("threads", own.name, owner=own), Use("processes", own.name, owner=own)
    for work in works:
        owner, is_lasting = work.doer
        use = (lasting if is_lasting else brief) if owner == own else uses.get(owner)
        use = use or uses.setdefault(owner, Use("other", owner.name, owner=owner))
        use.share += work.placed[cpu]
        use.short_lived += 0 if is_lasting else work.placed[cpu]
        use.threads += (each for each in threads.get(work, ()) if cpu in each.seen)
    for use in (lasting, brief, *uses.values()):
        use.threads.sort(key=lambda each: -each.ran)
    softirq = uses.pop(_SOFTIRQ)
    found = [lasting, brief, *sorted(uses.values(), key=lambda use: (use.kind != "other", -use.share))]
    found += _by_kind(softirq.share, {kind: counts[cpu] for kind, counts in sample.softirqs.items() if cpu in counts})
    found += [
        Use("hypervisor", share=times.steal),
        Use("idle", share=times.idle),
        Use("unexplained", share=unexplained),
    ]
    return (use for use in found if use.share > 0)


def _by_kind(share: float, counts: dict[str, int]) -> list[Use]:
    """Split the time of softirqs by how often each kind ran, since the kernel times them only together."""
    kinds = sorted(counts, key=lambda kind: -counts[kind])
    return [Use("softirq", kind, share * counts[kind] / sum(counts.values())) for kind in kinds] or [
        Use("softirq", share=share)
    ]
