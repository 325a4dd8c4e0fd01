"""Sorts and groups results and nodes for display."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from support.report.model import NodeRecord, Outcome, Report, Result
from support.report.text import NO_REASON, OUTCOMES

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Group the items by key, in order of first appearance."""
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@lru_cache(maxsize=1 << 15)
def natural(text: str) -> str:
    """Return a sort key that puts line 9 before line 10, and worker-2 before worker-10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), text)


def in_order(results: Iterable[Result]) -> list[Result]:
    """Sort results as they stand in the feature files, and then by node."""
    return sorted(results, key=lambda r: (natural(r.location), natural(r.id), natural(r.case), natural(r.node or "")))


def identity(result: Result) -> tuple[str, str]:
    """Return the key that identifies a scenario across nodes and runs: its id (or else its name) and its case."""
    return result.id or f"{result.feature.name}: {result.name}", result.case


def by_criterion(report: Report) -> list[list[Result]]:
    """Group the results of each scenario, or each row of an outline, on all nodes."""
    return list(group_by(in_order(report.scenarios), lambda result: (result.location, identity(result))).values())


def by_reason(report: Report, outcome: Outcome) -> dict[str, list[Result]]:
    results = in_order(result for result in report.scenarios if result.outcome == outcome and not result.waivers)
    return group_by(results, lambda result: result.reason or NO_REASON)


def by_subject(report: Report) -> dict[str, list[Result]]:
    """Group the results by their subject. Each of a user's own features is one, and those come first."""
    results = sorted(in_order(report.scenarios), key=lambda result: bool(result.subject))
    return group_by(results, lambda result: result.subject or result.feature.name or "Scenarios")


def node_groups(report: Report) -> list[list[NodeRecord]]:
    """Group the nodes that have the same versions, hardware and kubelet settings."""

    def kind(node: NodeRecord) -> Hashable:
        return tuple(frozenset(facts.items()) for facts in (node.versions, node.hardware, node.kubelet))

    return list(group_by(sorted(report.nodes, key=lambda node: natural(node.name)), kind).values())


def node_kinds(report: Report) -> dict[str | None, int]:
    """Return the index in `node_groups` of each node's group, by node name."""
    return {node.name: number for number, group in enumerate(node_groups(report)) for node in group}


def by_feature(report: Report) -> list[list[Result]]:
    def feature(result: Result) -> Hashable:
        return result.location.rpartition(":")[0], result.feature.name

    return list(group_by(in_order(report.scenarios), feature).values())


@dataclass(frozen=True)
class OddOneOut:
    """A result that differs from that of most nodes of the same kind."""

    result: Result
    usual: Outcome
    agreeing: int
    total: int

    def __str__(self) -> str:
        return (
            f"{OUTCOMES[self.result.outcome]} here; "
            f"{OUTCOMES[self.usual]} on {self.agreeing} of {self.total} nodes of this kind"
        )


def odd_ones_out(report: Report) -> list[OddOneOut]:
    kinds = node_kinds(report)
    placed = in_order(result for result in report.scenarios if result.node in kinds)
    peers = group_by(placed, lambda result: (identity(result), kinds[result.node]))
    return [odd for results in peers.values() for odd in _minority(results)]


def _minority(results: list[Result]) -> list[OddOneOut]:
    [(usual, agreeing)] = Counter(result.outcome for result in results).most_common(1)
    if agreeing * 2 <= len(results):
        return []
    return [OddOneOut(result, usual, agreeing, len(results)) for result in results if result.outcome != usual]
