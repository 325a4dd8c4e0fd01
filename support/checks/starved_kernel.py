"""Checks that no real-time thread of a pinned container keeps the kernel's own threads off its CPU."""

from collections import defaultdict
from collections.abc import Iterator

from support.checks.base import Check, Observation, cause, symptoms, victim_names
from support.checks.shares import LARGE, gaps_in_time
from support.node.parts import OF_TIME
from support.node.reading import Reading
from support.node.sample import Activity
from support.node.waits import threads_in
from support.report.text import some_names

POLLING = 0.5  # The share of a CPU from which a real-time thread may starve others.
REMEDY = (
    "have the thread sleep now and then, or poll under SCHED_OTHER, which is as fast on a CPU of its own. "
    "Or run stalld on the host"
)


def _starved(node: Reading) -> Iterator[Observation]:
    yield from gaps_in_time(node)
    if not (sample := node.sample):
        return
    waiting: dict[int, list[Activity]] = defaultdict(list)
    for each in sample.threads.values():
        # A wait is counted only when it ends, so one that never does shows as a thread that is always ready.
        if each.in_kernel and (each.waited >= LARGE or (each.starved and each.ran < 0.1)):
            waiting[each.seen[-1]].append(each)
    for victim in node.victims if waiting else ():
        for poller in (each for each in threads_in(node, victim) if each.real_time and each.ran >= POLLING):
            if starved := waiting.get(poller.seen[-1]):
                lost = max(1 - each.ran if each.starved else each.waited for each in starved)
                evidence = (
                    f"starves {some_names(list(map(str, starved)), 2)}, which waited for {lost:.0%} of "
                    f"{sample.seconds:.1f} s: its {poller} took {poller.ran:.0%} of CPU {poller.seen[-1]} under "
                    f"{poller.real_time}. Whatever on the host waits for that work stalls"
                )
                explains = symptoms("stolen-by-kernel", "unexplained-time", of=[victim.name])
                yield cause(
                    node, "starves-kernel", victim.name, [victim.name], evidence, REMEDY, lost=lost, explains=explains
                )
                break


NO_STARVED_KERNEL = Check(
    id="AUDIT-10",
    then="no pinned container starves a thread of the kernel",
    expected="pinned containers that starve no thread of the kernel",
    kinds={"starves-kernel": 49},
    observe=_starved,
    examines=victim_names,
    sampled=True,
    basis=OF_TIME,
)
