"""Tells lasting findings from those that pods cause for a moment as they come and go."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from support.checks.base import Cause, Observation
from support.matchers.checks import Satisfy
from support.node.reading import Reading

Readings = Sequence[Reading]
Key = tuple[object, ...]


@dataclass
class Confirmation:
    """The last readings, and what became of the findings."""

    nodes: Readings
    confirmed: set[Key] = field(default_factory=set)
    escaped: list[Cause] = field(default_factory=list)  # Their victims stopped, and have not run since.
    absent: set[str] = field(default_factory=set)  # The pinned containers that were waited for in vain.


def key_of(finding: Cause) -> Key:
    """Return what makes two findings the same, whatever their figures."""
    return finding.kind, finding.node, finding.offender, finding.victims if finding.kind == "shared-core" else ()


def keys_of(observed: Iterable[Observation]) -> set[Key]:
    return {key_of(each) for each in observed if isinstance(each, Cause)}


def age_of(finding: Cause, node: Reading) -> float:
    """Return for how long the finding has had to settle: since its offender and its oldest victim have both run."""
    if not finding.settles:
        return math.inf
    if finding.age is not None:
        return finding.age
    oldest = max((node.ages.get(name, math.inf) for name in finding.victims), default=math.inf)
    return min(oldest, node.ages.get(finding.offender, math.inf))


def confirm(
    read: Callable[[], Readings],
    matcher: Satisfy[Reading],
    tries: Iterable[bool],
    settled_after: float,
    earlier: Readings = (),
    awaits: Callable[[str], bool] = lambda title: True,
) -> Confirmation:
    """Read the nodes until a finding is confirmed, or those of the first reading are gone, or `tries` yields True.

    A finding is confirmed if two readings in a row have it, the first of which may be `earlier`. If it is of a kind
    that settles, its containers must also have run for `settled_after` seconds. A pinned container that is restarting
    is waited for if `awaits` says so, and one that stops is not thereby cleared.
    """
    seen = set(_findings(matcher, earlier))
    suspects: dict[Key, Cause] = {}
    awaited: set[str] = set()
    for number, last in enumerate(tries):
        nodes = read()
        by_name, current, stopped = {node.node: node for node in nodes}, _findings(matcher, nodes), _stopped(nodes)
        back = awaited - stopped
        awaited = awaited & stopped if number else set(filter(awaits, stopped))
        escaped = {key: each for key, each in suspects.items() if key not in current and _titles(each) & stopped}
        lasting = {key: each for key, each in current.items() if not number or key in suspects or _titles(each) & back}
        suspects = lasting | escaped
        confirmed = {
            key
            for key, each in current.items()
            if (last and key in lasting)
            or (key in seen and each.node in by_name and age_of(each, by_name[each.node]) >= settled_after)
        }
        if confirmed or not (suspects or awaited):
            break
        seen = set(current)
    return Confirmation(nodes, confirmed, list(escaped.values()), awaited if last else set())


def _findings(matcher: Satisfy[Reading], nodes: Readings) -> dict[Key, Cause]:
    return {key_of(each): each for each in matcher.causes(nodes)}


def _stopped(nodes: Readings) -> set[str]:
    away = ((each, node) for node in nodes for each in node.unexamined)
    return {f"{each.name} on {node.node}" for each, node in away if each.pinned and not (each.running or each.ours)}


def _titles(finding: Cause) -> set[str]:
    return {f"{name} on {finding.node}" for name in finding.victims}
