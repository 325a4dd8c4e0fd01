"""Prints the end of a run on the terminal: first what went wrong, and last the verdict."""

import shlex
from collections import Counter
from pathlib import Path

from support.cpu.cpulist import counted
from support.report.console import heading, say, section
from support.report.files import run_folder
from support.report.grouping import by_reason, by_subject, group_by, identity, in_order, node_groups, odd_ones_out
from support.report.model import Outcome, Report, Result
from support.report.odd_values import odd_values
from support.report.text import (
    duration,
    explanation,
    gist,
    headline,
    label,
    shortfalls,
    some_lines,
    some_names,
    tally,
    title,
    waived_because,
)
from support.report.values import all_series

_COLOURS = {"pass": "green", "partial": "yellow", "fail": "red"}
_MOST_LEFT_OUT = 10
_MOST_VALUES = 20


def print_verdict(report: Report, folder: Path, command: list[str]) -> None:
    _print_not_run(report)
    _print_left_out(report)
    _print_waivers(report)
    _print_faults(report, "known-fault", "Known faults", "yellow")
    _print_faults(report, "error", "Errors (the suite could not find out)", "magenta")
    _print_faults(report, "failed", "Failures", "red")
    _print_measured(report)
    _print_odd_ones_out(report)
    section("Problems of the run", report.problems, "red")
    section("What the run could not show", shortfalls(report), "red")
    _print_nodes(report)
    _print_subjects(report)
    say()
    _print_time(report)
    _print_paths(report, folder)
    _print_rerun(report, command)
    _print_summary(report)


def _print_not_run(report: Report) -> None:
    for reason, results in by_reason(report, "not-run").items():
        if any(result.applies for result in results):
            heading(f"Not run ({len(results)})", "yellow")
        else:
            heading(f"Not applicable ({len(results)})")
        say(reason.rstrip(), depth=1)
        for same in group_by(results, identity).values():
            say(_scenario(same), "dim", depth=2)


def _print_left_out(report: Report) -> None:
    results = [result for result in in_order(report.scenarios) if result.left_out and result.outcome != "not-run"]
    for left_out, sharing in group_by(results, lambda result: tuple(result.left_out)).items():
        section(
            f"Left out ({len(left_out)})",
            some_lines(list(left_out), _MOST_LEFT_OUT, "which the report names"),
            "yellow",
        )
        for same in group_by(sharing, identity).values():
            say(_scenario(same), "dim", depth=2)


def _print_waivers(report: Report) -> None:
    for why, results in group_by((each for each in in_order(report.scenarios) if each.waivers), waived_because).items():
        heading(why, "yellow")
        for same in group_by(results, identity).values():
            say(_scenario(same), depth=1)
            say(gist(same[0].reason or ""), "dim", depth=2)
    section("Waivers that have expired or are unused", report.idle_waivers, "yellow")


def _print_faults(report: Report, outcome: Outcome, name: str, colour: str) -> None:
    reasons = by_reason(report, outcome)
    if reasons:
        heading(name, colour)
    for reason, results in reasons.items():
        say()
        for same in group_by(results, identity).values():
            say(f"{_scenario(same)}  {same[0].location}".rstrip(), colour, depth=1)
        say(reason.rstrip(), depth=2)


def _scenario(same: list[Result]) -> str:
    nodes = [result.node for result in same if result.node]
    return f"{title(same[0])} (on {some_names(nodes)})" if nodes else title(same[0])


def _print_measured(report: Report) -> None:
    """Print the numbers that are measured anew in each run. Those of the nodes' configuration are in the report."""
    lines = [
        f"{label(criterion)} {series.line(3 if len(series.values) <= 3 else 1)}"
        for criterion, series in all_series(report)
        if any(each.measurement and not each.steady for _, each in series.sightings)
    ]
    section("Measured", some_lines(lines, _MOST_VALUES, "which the report has"))


def _print_odd_ones_out(report: Report) -> None:
    for node, oddities in group_by(odd_ones_out(report), lambda odd: odd.result.node).items():
        section(f"Odd one out: {node}", [f"{title(odd.result)}: {odd}" for odd in oddities], "yellow")
    lines = [f"{odd.node}: {label(odd.criterion)} {odd}" for odd in odd_values(report)]
    section("Odd values, though allowed", some_lines(lines, _MOST_VALUES, "which report.json has"), "yellow")


def _print_nodes(report: Report) -> None:
    if report.nodes:
        heading("Nodes tested")
    for group in node_groups(report):
        say(some_names([node.name for node in group]), depth=1)
        for facts in filter(None, (group[0].versions, group[0].hardware)):
            say(", ".join(f"{name}: {value}" for name, value in facts.items() if value), "dim", depth=2)
    untested = [f"{counted(kind.count, 'node')} like {kind.example}: {kind.description}" for kind in report.untested]
    section("Kinds of node not tested", untested)


def _print_subjects(report: Report) -> None:
    subjects = by_subject(report)
    if len(subjects) > 1:
        width = max(map(len, subjects))
        section("By subject", [f"{name:{width}}  {tally(results)}" for name, results in subjects.items()])


def _print_time(report: Report) -> None:
    spent = Counter(report.timings).most_common()
    parts = ", ".join(f"{activity} {duration(seconds)}" for activity, seconds in spent)
    say(f"Time: {duration(report.seconds)}" + (f" ({parts})" if parts else ""))


def _print_paths(report: Report, folder: Path) -> None:
    say(f"Report: {folder / 'report.html'}")
    if any(result.evidence for result in report.scenarios):
        say(f"Evidence: {run_folder(report, folder) / 'evidence'}")


def _print_rerun(report: Report, command: list[str]) -> None:
    failures = in_order(each for each in report.scenarios if each.outcome in ("failed", "error") and not each.waivers)
    if locations := dict.fromkeys(result.location for result in failures if result.location):
        say("Run the failures again:")
        say(shlex.join([*command, *locations]), depth=1)


def _print_summary(report: Report) -> None:
    colour = _COLOURS[report.verdict] if report.ran_anything else "red"
    counted = f" ({tally(report.scenarios)})" if report.scenarios else ""
    heading(f"{headline(report)}{counted}. {explanation(report)}", colour)
    counts = Counter(result.outcome for result in report.scenarios if not result.waivers)
    failed = counts["failed"] + counts["error"]
    skipped = len(report.scenarios) - counts["passed"] - failed
    say(f"{counts['passed']} passed, {failed} failed, {skipped} skipped")
