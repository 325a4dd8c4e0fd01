"""Checks with a limit that a user states: on the time that others take of a container's CPUs, and on its waits."""

from collections.abc import Iterator
from functools import partial

from support.checks.base import Check, Gap, Observation, cause, examined_names, victim_names
from support.checks.shares import gaps_in_time, seconds_of
from support.cpu.allocation import RunningContainer
from support.findings import Measurement, Observed
from support.node.cpu_time import cpu_time
from support.node.reading import Reading
from support.node.waits import cgroups_in, waits_of

REMEDY = "`nodespec show --pod` says what sends it there"
_limit = partial(Check, id=None, kinds={"over-limit": 53}, sampled=True)


def _taken(node: Reading) -> Iterator[tuple[RunningContainer, int, dict[str, float]]]:
    """Yield the shares that others have of each pinned CPU. What is unexplained, or is run by exec, is theirs."""
    if not (time := cpu_time(node)):
        return
    for victim in node.victims:
        uses = {cpu: time.uses.get(cpu, []) for cpu in sorted(victim.cgroup.cpus)}
        brief = sum(each.share for found in uses.values() for each in found if each.kind == "processes")
        by_exec = min(sum(each.entered for each in cgroups_in(node, victim)) / brief, 1) if brief else 0
        for cpu, found in uses.items():
            taken = {each.title: each.share for each in found if each.kind not in ("threads", "processes", "idle")}
            yield victim, cpu, taken | {"exec": by_exec * sum(each.share for each in found if each.kind == "processes")}


def _worst(node: Reading, name: str, shares: list[float], limit: float) -> Iterator[Observed]:
    if shares:
        measurement = Measurement(round(max(shares) * 100, 3), "%", most=round(limit * 100, 6))
        yield Observed(name, f"{measurement.number:g}%", f"at most {limit * 100:g}%", node.node, measurement)


def others_take_at_most(limit: float) -> Check[Reading]:
    def observe(node: Reading) -> Iterator[Observation]:
        yield from gaps_in_time(node)
        for victim, cpu, taken in _taken(node):
            if (total := sum(taken.values())) > limit:
                evidence = f"lost {total:.1%} of CPU {cpu} in {seconds_of(node):.1f} s: {_largest(taken)}"
                yield cause(node, "over-limit", victim.name, [victim.name], evidence, REMEDY, lost=total)

    def measures(node: Reading) -> Iterator[Observed]:
        return _worst(node, "others' share of a CPU", [sum(taken.values()) for _, _, taken in _taken(node)], limit)

    expected = f"pinned containers of whose CPUs others take at most {limit * 100:g}%"
    return _limit(expected=expected, observe=observe, examines=victim_names, measures=measures)


def waits_at_most(limit: float) -> Check[Reading]:
    def observe(node: Reading) -> Iterator[Observation]:
        yield from gaps_in_time(node)
        for each in node.examined:
            if not (waits := waits_of(node, each)):
                yield Gap(f"{each.name} started after the sample of time")
            elif (total := sum(waits.by_reason.values())) > limit:
                evidence = f"waited for {total:.1%} of {seconds_of(node):.1f} s: {_largest(waits.by_reason)}"
                yield cause(node, "over-limit", each.name, [each.name], evidence, REMEDY, lost=total)

    def measures(node: Reading) -> Iterator[Observed]:
        shares = [sum(waits.by_reason.values()) for each in node.examined if (waits := waits_of(node, each))]
        return _worst(node, "the share of time spent waiting", shares, limit)

    expected = f"containers that wait for at most {limit * 100:g}% of the time"
    return _limit(expected=expected, observe=observe, examines=examined_names, measures=measures)


def _largest(shares: dict[str, float]) -> str:
    names = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    return ", ".join(f"{name} {shares[name]:.1%}" for name in names[:4])
