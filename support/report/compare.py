"""Compares the reports of two runs, and prints what changed."""

from dataclasses import dataclass

from support.cpu.cpulist import counted
from support.report.console import heading, say, section
from support.report.differences import Difference, differences
from support.report.grouping import group_by, natural
from support.report.model import Report, Result
from support.report.pairing import Pair, pair_up
from support.report.text import OUTCOMES, gist, headline, moment, some_lines, some_names, tally, title
from support.report.value_changes import value_changes

MOST_VALUES = 40


@dataclass(frozen=True)
class Comparison:
    """Two reports, their paired results, and the differences between their environments."""

    old: Report
    new: Report
    pairs: list[Pair]
    differences: dict[Difference, list[str]]

    @property
    def regressions(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.regressed]

    @property
    def regressed(self) -> bool:
        return bool(self.regressions)


def compare(old: Report, new: Report) -> Comparison:
    pairs = pair_up(old, new)
    return Comparison(old, new, pairs, differences(old, new, pairs))


def print_comparison(comparison: Comparison) -> None:
    _print_run("Old", comparison.old)
    _print_run("New", comparison.new)
    print_differences(comparison.differences)
    _print_nodes("Nodes only in the old run", comparison.old, comparison.new)
    _print_nodes("Nodes only in the new run", comparison.new, comparison.old)
    _print_values(comparison.pairs)
    changed = [pair for pair in comparison.pairs if pair.changed and not pair.regressed]
    _print_pairs("Now passing", "green", [pair for pair in changed if pair.improved])
    _print_pairs("Other changes", "yellow", [pair for pair in changed if not pair.improved])
    _print_pairs("Regressions", "red", comparison.regressions)
    _print_summary(comparison)


def _print_run(name: str, report: Report) -> None:
    counted = tally(report.scenarios) or "no scenarios"
    say(f"{name}: run {report.run}, {moment(report.started)}, {headline(report)} ({counted})")
    for problem in report.problems:
        say(f"Problem: {problem}", depth=1)


def print_differences(found: dict[Difference, list[str]]) -> None:
    for topic, group in group_by(found, lambda difference: difference.topic).items():
        heading(topic)
        for it in group:
            places = f"  ({some_names(found[it])})" if found[it] else ""
            say(f"{it.name}: {_value(it.old)} -> {_value(it.new)}{places}", depth=1)


def _value(value: str | None) -> str:
    return "(absent)" if value is None else value or '""'


def _print_nodes(name: str, report: Report, other: Report) -> None:
    if names := {node.name for node in report.nodes} - {node.name for node in other.nodes}:
        section(name, [some_names(sorted(names, key=natural))])


def _print_values(pairs: list[Pair]) -> None:
    lines = [
        f"{change}  ({some_names(nodes)})" if nodes else str(change) for change, nodes in value_changes(pairs).items()
    ]
    section("Values that have changed", some_lines(lines, MOST_VALUES, "which the reports have"), "yellow")


def _print_pairs(name: str, colour: str, pairs: list[Pair]) -> None:
    if pairs:
        heading(name, colour)
    for (change, reason), alike in group_by(pairs, _story).items():
        places = [place for pair in alike if (place := _place(pair))]
        say(f"{change}  ({some_names(places)})" if places else change, depth=1)
        if reason:
            say(reason, "dim", depth=2)


def _story(pair: Pair) -> tuple[str, str]:
    change = f"{title(pair.scenario)}: {_outcome(pair.old)} -> {_outcome(pair.new)}"
    return change, gist(pair.new.reason or "") if pair.new else ""


def _outcome(result: Result | None) -> str:
    return OUTCOMES[result.outcome] if result else "absent"


def _place(pair: Pair) -> str:
    return " -> ".join(dict.fromkeys(side.node for side in (pair.old, pair.new) if side and side.node))


def _print_summary(comparison: Comparison) -> None:
    same = [pair for pair in comparison.pairs if not pair.changed]
    if same:
        moved = sum(pair.moved for pair in same)
        say()
        say(f"Unchanged: {tally(pair.scenario for pair in same)}" + (f" ({moved} on another node)" if moved else ""))
    if comparison.regressed:
        heading(f"{counted(len(comparison.regressions), 'regression')}.", "red")
    elif any(result.outcome == "passed" for result in comparison.old.scenarios):
        heading("No regressions.", "green")
    else:
        heading("No regressions, but nothing passed in the old run.", "yellow")
