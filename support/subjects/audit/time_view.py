"""The part of a node's picture that says what happened during the sample."""

from itertools import islice

from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus
from support.node.cpu_time import cpu_time
from support.node.owners import KERNEL
from support.node.reading import Reading
from support.node.waits import waits_of
from support.report import view

MOST_THREADS = 1000


def uses_of(node: Reading, cpu: int) -> list[view.UseView]:
    uses = time.uses.get(cpu, []) if (time := cpu_time(node)) else []
    return [view.UseView(kind=each.kind, name=each.title, share=round(each.share, 4)) for each in uses]


def waits_view(node: Reading, container: RunningContainer) -> view.WaitsView | None:
    if not (waits := waits_of(node, container)):
        return None
    shares = {name: round(getattr(waits, name), 4) for name in ("cpu", "quota", "reclaim", "swap", "io")}
    return view.WaitsView(**shares, measured=waits.measured)


def threads_on(node: Reading, scope: Cpus) -> list[view.ThreadView]:
    ran = (each for each in node.sample.threads.values() if each.ran and each.seen[-1] in scope) if node.sample else ()
    owned = ((each, node.owners.of(each.cgroup)) for each in sorted(ran, key=lambda each: -each.ran))
    shown = ((each, owner) for each, owner in owned if node.only_pod or owner.pod_uid not in node.own_pods)
    return [
        view.ThreadView(
            cpu=thread.seen[-1],
            owner=(KERNEL if thread.in_kernel and not owner.pod_uid else owner).name,
            name=thread.name,
            id=thread.tid,
            ran=round(thread.ran, 4),
            waited=round(thread.waited, 4),
            real_time=thread.real_time,
        )
        for thread, owner in islice(shown, MOST_THREADS)
    ]


def interrupts_on(node: Reading, scope: Cpus) -> list[view.InterruptView]:
    fired = node.sample.fired if node.sample else {}
    found = [
        view.InterruptView(id=each.id, name=each.name, counts=counts)
        for each in node.interrupts
        if (counts := {cpu: count for cpu, count in fired.get(each.id, {}).items() if cpu in scope})
    ]
    return sorted(found, key=lambda each: -sum(each.counts.values()))
