"""Finds time that a pinned container loses to what the runtime has started in it, such as an exec probe."""

from collections.abc import Iterator

from support.checks.base import Cause, Note, Observation, cause, symptoms
from support.checks.cpu_contention import RUNTIMES
from support.checks.shares import HELD_UP, NOTICEABLE, seconds_of
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import counted, named
from support.node.containers import HEALTH_PROBES, spec_of
from support.node.owners import scope_of
from support.node.reading import Reading
from support.node.tally import TALLY
from support.node.waits import cgroups_in, threads_in


def entered(node: Reading, victim: RunningContainer) -> Iterator[Observation]:
    """Yield a cause if commands that the runtime started in the container have taken its time."""
    spec = spec_of(node.pods_by_uid[victim.pod_uid], victim)
    probes = {name: spec[name] for name in HEALTH_PROBES[:2] if "exec" in spec.get(name, {})}
    told = " and ".join(f"{name} every {each.get('periodSeconds', 10)} s" for name, each in probes.items())
    if (share := sum(each.entered for each in cgroups_in(node, victim))) >= NOTICEABLE:
        offender = f"the exec probe of {victim.name}" if probes else f"what is run by exec in {victim.name}"
        evidence = f"took {share:.0%} of a CPU in {seconds_of(node):.1f} s, on the container's own "
        evidence += named(victim.cgroup.cpus) + (f": it has a {told}" if probes else "")
        remedy = "probe by httpGet, tcpSocket or grpc instead" if probes else "stop whoever runs commands in it"
        runtimes = [
            it.name for it, threads in node.threads_by_owner.items() if any(each.name in RUNTIMES for each in threads)
        ]
        own, runtime = (
            symptoms("unexplained-time", "squeezed", of=[victim.name]),
            symptoms("stolen-time", of=[victim.name]),
        )

        def explains(found: Cause) -> bool:
            return own(found) or (found.offender in runtimes and runtime(found))

        yield cause(node, "exec", offender, [victim.name], evidence, remedy, lost=share, explains=explains)
    elif probes:
        yield Note(f"{victim.name} runs a command on its own CPUs for its {told}")


def left_behind(node: Reading, victim: RunningContainer) -> Iterator[Cause]:
    """Yield a cause if the container's own threads wait for lasting processes that it has not started."""
    threads = threads_in(node, victim)
    if sum(each.waited for each in threads) < HELD_UP:
        return
    foreign, pids = _foreign(node, victim), {each.tid: each.pid for each in node.threads_of(victim)}
    theirs = [each for each in threads if each.lasting and pids.get(each.tid) in foreign]
    waited = sum(each.waited for each in threads if each.tid in pids and pids[each.tid] not in foreign)
    if min(ran := sum(each.ran for each in theirs), waited) >= HELD_UP:
        busy = sorted({pids[each.tid] for each in theirs})
        evidence = (
            f"took {ran:.0%} of a CPU in {seconds_of(node):.1f} s, with {counted(len(theirs), 'thread')} "
            f"such as {max(theirs, key=lambda each: each.ran)}, while its own threads waited for {waited:.0%}"
        )
        remedy = f"make sure that nobody needs them, and end them on the node with `kill -9 {' '.join(map(str, busy))}`"
        offender, explains = f"what an exec has left in {victim.name}", symptoms("squeezed", of=[victim.name])
        yield cause(node, "exec", offender, [victim.name], evidence, remedy, lost=min(ran, waited), explains=explains)


def _foreign(node: Reading, victim: RunningContainer) -> set[int]:
    """Return the processes whose session was opened by neither the container's first process nor a descendant.

    Their parent does not tell, since the first process adopts what an exec leaves behind.
    """
    cgroups, scope = TALLY.of(node.tallies[-1]).cgroups, node.cgroup_of(victim)
    processes = {
        pid: each for path in cgroups if scope_of(path) == scope for pid, each in cgroups[path].processes.items()
    }
    first = min(node.threads_of(victim), key=lambda each: (each.started, each.tid)).pid
    if first not in processes:
        return set()
    own = {processes[first].session}
    # A daemon leads a session that it has opened itself, and is the child of one of the container's own.
    for pid, each in sorted(processes.items()):
        if each.session == pid and each.parent in processes and processes[each.parent].session in own:
            own.add(pid)
    return {pid for pid, each in processes.items() if each.session not in own}
