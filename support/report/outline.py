"""The results arranged as the page shows them: features, their rules, and a row for each scenario."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import count, groupby

from support.report.grouping import OddOneOut, by_feature, group_by, identity, node_kinds, odd_ones_out
from support.report.model import Heading, Report, Result
from support.report.text import NO_REASON, OUTCOMES, gist, outcome_word
from support.report.view import NodeView

MOST_ROWS = 50  # Of one scenario with one outcome. Its further results share a row, so that a fleet's page still opens.
MOST_VIEWS = 50


@dataclass(frozen=True)
class ResultRow:
    """One result, or several that have the same outcome, reason and notes on nodes of the same kind."""

    anchor: str
    results: list[Result]
    odd: OddOneOut | None
    folded: bool = False  # Its results have no more in common than their scenario and outcome.

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def nodes(self) -> list[str]:
        return [result.node for result in self.results if result.node]

    @property
    def left_out(self) -> list[str]:
        return list(dict.fromkeys(each for result in self.results for each in result.left_out))


@dataclass(frozen=True)
class Chapter:
    """One feature and its rows."""

    heading: Heading
    rows: list[ResultRow]

    @property
    def results(self) -> list[Result]:
        return [result for row in self.rows for result in row.results]

    @property
    def rules(self) -> list[tuple[Heading | None, list[ResultRow]]]:
        return [(rule, list(rows)) for rule, rows in groupby(self.rows, lambda row: row.first.rule)]


def chapters(report: Report) -> list[Chapter]:
    kinds = node_kinds(report)
    oddities = {id(odd.result): odd for odd in odd_ones_out(report)}
    numbers = count(1)

    def story(result: Result) -> Hashable:
        if result.outcome not in ("passed", "not-run") or id(result) in oddities:
            return id(result)
        told = (result.outcome, result.reason, *result.notes)
        return result.location, identity(result), kinds.get(result.node, result.node), told

    def rows(results: list[Result]) -> Iterator[ResultRow]:
        stories: dict[Hashable, set[Hashable]] = defaultdict(set)

        def place(result: Result) -> tuple[Hashable, bool]:
            ending = result.location, identity(result), outcome_word(result)
            if len(stories[ending]) < MOST_ROWS:
                stories[ending].add(story(result))
            return (told, False) if (told := story(result)) in stories[ending] else (ending, True)

        for (_, folded), alike in group_by(results, place).items():
            yield ResultRow(f"scenario-{next(numbers)}", alike, None if folded else oddities.get(id(alike[0])), folded)

    return [Chapter(results[0].feature, list(rows(results))) for results in by_feature(report)]


def shown_views(report: Report) -> list[NodeView]:
    """Return the views that the page has room for. Nodes with a failure get it first."""
    failing = {result.node for result in report.scenarios if result.outcome == "failed"}
    shown = {view.name for view in sorted(report.views, key=lambda view: view.name not in failing)[:MOST_VIEWS]}
    return [view for view in report.views if view.name in shown]


def worst_anchors(rows: list[ResultRow]) -> dict[tuple[str, str, str], str]:
    """Return the anchor of each scenario's row with the worst outcome, by its location, id and case."""
    scenarios = group_by(rows, lambda row: (row.first.location, row.first.id, row.first.case))
    order = list(OUTCOMES)
    return {key: min(own, key=lambda row: order.index(row.first.outcome)).anchor for key, own in scenarios.items()}


def by_gist(rows: list[ResultRow]) -> dict[str, list[ResultRow]]:
    return group_by(rows, lambda row: gist(row.first.reason or NO_REASON))
