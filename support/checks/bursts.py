"""Tells the bursts of work that any node has from a steady loss of time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from support.checks.base import Cause, Note, Observation
from support.cluster.pods import is_leaving
from support.node.reading import Reading

Observer = Callable[[Reading], Iterable[Observation]]


def steady(observe: Observer) -> Observer:
    """Make a note of each everyday cause that is not in both halves of the sample."""

    def observed(node: Reading) -> Iterator[Observation]:
        found, lasting = list(observe(node)), None
        for each in found:
            if isinstance(each, Cause) and each.everyday:
                if lasting is None:
                    lasting = set.intersection(*(_offenders(observe(half)) for half in node.derived(_halves)))
                if each.offender not in lasting:
                    yield Note(f"{each.offender} {each.evidence}, but only in a burst")
                    continue
            yield each

    return observed


def _offenders(found: Iterable[Observation]) -> set[str]:
    return {each.offender for each in found if isinstance(each, Cause)}


def _halves(node: Reading) -> list[Reading]:
    middle = len(node.tallies) // 2
    halves = (node.tallies[: middle + 1], node.tallies[middle:])
    return [replace(node, tallies=each) for each in halves if each[1:]]


def has_turnover(node: Reading) -> bool:
    """Return whether containers other than the run's own have started or stopped during the sample, or just before."""
    pods = (pod for uid, pod in node.pods_by_uid.items() if uid not in node.own_pods)
    owners = (each for each in node.threads_by_owner if each.pod_uid and each.pod_uid not in node.own_pods)
    return (
        any(
            node.ages[each.name] < node.settling_seconds + (node.sample.seconds if node.sample else 0)
            for each in owners
        )
        or any(map(is_leaving, pods))
        or bool(node.before and {each.id for each in node.before.containers} - {each.id for each in node.containers})
    )
