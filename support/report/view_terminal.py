"""Prints a node's view on the terminal."""

from textwrap import fill

from support.cpu.cpulist import counted
from support.cpu.drawing import draw
from support.report.console import heading, say
from support.report.grouping import group_by
from support.report.text import some_names
from support.report.view import NodeView
from support.report.view_tables import ViewTable, tables

MOST_OF_A_KIND = 5
MOST_SYMPTOMS = 2
MOST_NOTES = 10
WIDTH = 116


def print_view(view: NodeView) -> None:
    """Print the view. For a pod the causes come first, and for a node last, where they stay on the screen."""
    say(f"{view.pod} on {view.name}" if view.pod else view.name, "bold")
    if view.pod:
        _print_findings(view)
    else:
        for facts in (view.versions, view.kubelet, {"kernel arguments": " ".join(view.kernel_arguments)}):
            if known := ", ".join(f"{name}: {value}" for name, value in facts.items() if value):
                wrapped(known, 1, "dim")
    say()
    say(draw(view.cpu_map, WIDTH))
    for table in tables(view):
        print_table(table)
    if not view.pod:
        _print_findings(view)


def wrapped(text: str, depth: int, style: str = "") -> None:
    lines = fill(text, WIDTH - 2 * depth, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    say(lines, style, depth)


def print_table(table: ViewTable) -> None:
    heading(table.title)
    widths = [max(map(len, column)) for column in zip(table.columns, *table.rows, strict=True)]
    for row in (table.columns, *table.rows):
        say("  ".join(map(str.ljust, row, widths)).rstrip(), "dim" if row is table.columns else "", depth=1)
    if table.more:
        say(f"and {table.more} more, which -o json has", "dim", depth=1)


def _print_findings(view: NodeView) -> None:
    if view.findings:
        heading(f"{counted(len(view.findings), 'finding')}, the worst first", "red")
    elif view.unread:
        heading("No findings in what could be read", "yellow")
    else:
        heading("No findings", "green")
    groups = group_by(view.findings, lambda each: (each.behaviour, each.kind, each.remedy))
    for (behaviour, _, remedy), alike in groups.items():
        for each in alike[:MOST_OF_A_KIND]:
            others = [name for name in each.victims if name != each.offender]
            harmed = f". That affects {some_names(others, 3)}" if others and not view.pod else ""
            wrapped(f"{behaviour}  {each.offender} {each.evidence}{harmed}", 1)
            for symptom in each.symptoms[:MOST_SYMPTOMS]:
                wrapped(f"So {symptom}", 2)
            if more_symptoms := each.symptoms[MOST_SYMPTOMS:]:
                say(f"and {counted(len(more_symptoms), 'more symptom')}, which -o json has", "dim", depth=2)
        if more := alike[MOST_OF_A_KIND:]:
            wrapped(f"and likewise {some_names([each.offender for each in more], 3)}", 2)
        wrapped(f"Remedy: {remedy}", 2, "dim")
    for title, colour, lines in (("Could not be read", "yellow", view.unread), ("Notes", "", view.notes)):
        if lines:
            heading(title, colour)
        for line in lines[:MOST_NOTES]:
            wrapped(line, 1)
        if more_lines := lines[MOST_NOTES:]:
            say(f"and {len(more_lines)} more, which -o json has", "dim", depth=1)
