"""Checks with a limit that a user states: on the time that others take of a container's CPUs, and on its waits."""

from collections.abc import Iterator

from support.checks.base import Check, Gap, Observation, cause, examined_names, victim_names
from support.checks.shares import gaps_in_time, seconds_of
from support.node.cpu_time import cpu_time
from support.node.reading import Reading
from support.node.waits import cgroups_in, waits_of

REMEDY = "`nodespec show --pod` says what sends it there"


def others_take_at_most(limit: float) -> Check[Reading]:
    """Return the check that no CPU gives more to others. What is unexplained, or is run by exec, counts as theirs."""

    def observe(node: Reading) -> Iterator[Observation]:
        yield from gaps_in_time(node)
        if not (time := cpu_time(node)):
            return
        for victim in node.victims:
            uses = {cpu: time.uses.get(cpu, []) for cpu in sorted(victim.cgroup.cpus)}
            brief = sum(each.share for found in uses.values() for each in found if each.kind == "processes")
            by_exec = min(sum(each.entered for each in cgroups_in(node, victim)) / brief, 1) if brief else 0
            for cpu, found in uses.items():
                taken = {each.title: each.share for each in found if each.kind not in ("threads", "processes", "idle")}
                taken["exec"] = by_exec * sum(each.share for each in found if each.kind == "processes")
                if (total := sum(taken.values())) > limit:
                    evidence = f"lost {total:.1%} of CPU {cpu} in {seconds_of(node):.1f} s: {_largest(taken)}"
                    yield cause(node, "over-limit", victim.name, [victim.name], evidence, REMEDY, lost=total)

    expected = f"pinned containers of whose CPUs others take at most {limit * 100:g}%"
    return Check(
        id=None, expected=expected, kinds={"over-limit": 53}, observe=observe, examines=victim_names, sampled=True
    )


def waits_at_most(limit: float) -> Check[Reading]:
    def observe(node: Reading) -> Iterator[Observation]:
        yield from gaps_in_time(node)
        for each in node.examined:
            if not (waits := waits_of(node, each)):
                yield Gap(f"{each.name} started after the sample of time")
            elif (total := sum(waits.by_reason.values())) > limit:
                evidence = f"waited for {total:.1%} of {seconds_of(node):.1f} s: {_largest(waits.by_reason)}"
                yield cause(node, "over-limit", each.name, [each.name], evidence, REMEDY, lost=total)

    expected = f"containers that wait for at most {limit * 100:g}% of the time"
    return Check(
        id=None, expected=expected, kinds={"over-limit": 53}, observe=observe, examines=examined_names, sampled=True
    )


def _largest(shares: dict[str, float]) -> str:
    names = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    return ", ".join(f"{name} {shares[name]:.1%}" for name in names[:4])
