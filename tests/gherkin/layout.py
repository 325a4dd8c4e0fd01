"""The one way to lay out a feature file."""

import re
from itertools import groupby

from behave.model import Rule
from behave.parser import parse_feature

INDENT = "  "


def formatted(text: str) -> str:
    lines = _indented(text)
    stretches = groupby(lines, key=lambda line: line.lstrip().startswith("|"))
    lines = [line for is_table, stretch in stretches for line in (_aligned(list(stretch)) if is_table else stretch)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines).strip("\n")) + "\n"


def _indented(text: str) -> list[str]:
    """Tags and comments go with what follows them. Descriptions, tables and doc strings go under what precedes."""
    depths = _depths(parse_feature(text), 0)
    lines, depth, margin = [], 0, None
    for number, line in enumerate(text.splitlines(), start=1):
        content = line.strip()
        if content.startswith('"""'):
            margin = len(line) - len(line.lstrip()) if margin is None else None
        if margin is not None:
            lines.append((INDENT * (depth + 1) + line[margin:]).rstrip())
        elif number in depths:
            depth = depths[number]
            lines.append(INDENT * depth + content)
        elif content.startswith(("@", "#")):
            following = min((each for each in depths if each > number), default=None)
            lines.append(INDENT * depths.get(following, depth) + content)
        else:
            lines.append((INDENT * (depth + 1) + content).rstrip())
    return lines


def _depths(node, depth: int) -> dict[int, int]:
    """The depth of each line that starts with a keyword."""
    children = [*getattr(node, "run_items", []), *getattr(node, "steps", []), *getattr(node, "examples", [])]
    if hasattr(node, "run_items") and node.background:
        inherited = isinstance(node, Rule) and node.background.line <= node.line
        children += [] if inherited else [node.background]
    depths = {node.line: depth}
    for child in children:
        depths |= _depths(child, depth + 1)
    return depths


def _aligned(rows: list[str]) -> list[str]:
    margin = rows[0][: rows[0].index("|")]
    table = [[cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip())[1:-1]] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [f"{margin}| {' | '.join(map(str.ljust, row, widths))} |" for row in table]
