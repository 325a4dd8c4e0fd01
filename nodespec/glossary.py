"""Writes docs/steps.md from the step definitions: `python -m nodespec.glossary FILE`."""

import ast
import re
import sys
from pathlib import Path
from typing import Any

from behave.matchers import ParseMatcher
from behave.runner import the_step_registry as registry
from behave.runner_util import exec_file

from nodespec import library

KEYWORDS = {"given": "Given", "step": "Given, When", "when": "When", "then": "Then"}
BUILT_IN_TYPES = {
    "d": "a whole number",
    "f": "a decimal number",
    "l": "letters",
    "w": "a word",
    "S": "text without spaces",
}
LEGIBLE = {
    r'\[\^"\]\+': "NAME",
    r"\[1-9\]\\d\*|\\d\+": "N",
    r"\(\?:([^()]*)\)\?": r"[\1]",
    r"\(\?:": "(",
    r"(\w)\?": r"[\1]",
    r"\\(\W)": r"\1",
}
INTRODUCTION = """\
# Steps

Every step that a feature can use, yours included: `nodespec run my-features/`.
`{name:Type}` stands for one of the [parameter types](#parameter-types), and `{name}` for any text.
The example is the step's first use in the specification.

`make docs` generates this page from `features/steps/`.
"""
NOTATION = "`N` is a number, and what stands in `[]` is optional."


def render() -> str:
    """Return the text of docs/steps.md.

    No steps may be loaded beforehand: this finds out which file defines a step by loading the files one by one.
    """
    by_file = {file: _load(file) for file in sorted((library.FEATURES / "steps").glob("*.py"))}
    examples = _examples()
    sections = [_section(file, defined, examples) for file, defined in by_file.items()]
    return "\n".join([INTRODUCTION, *filter(None, sections), _parameter_types()])


def definitions() -> list[tuple[str, Any]]:
    return [(keyword, definition) for keyword in KEYWORDS for definition in registry.steps[keyword]]


def _load(file: Path) -> list[tuple[str, Any]]:
    before = definitions()
    exec_file(str(file), {})
    return [each for each in definitions() if each not in before]


def _examples() -> dict[int, str]:
    features = library.read_features(library.configure([]))
    steps = [step for feature in features for scenario in feature.walk_scenarios() for step in scenario.all_steps]
    return {id(registry.find_step_definition(step)): step.name for step in reversed(steps)}


def _section(file: Path, defined: list[tuple[str, Any]], examples: dict[int, str]) -> str:
    rows = [
        _row(KEYWORDS[keyword], f"`{each.pattern}`", examples.get(id(each), "") if "{" in each.pattern else "")
        for keyword, each in defined
    ]
    summary = " ".join((ast.get_docstring(ast.parse(file.read_text())) or "").split())
    lines = [f"## {file.name}", "", summary, "", _row("Keyword", "Step", "Example"), "|---|---|---|", *rows, ""]
    return "\n".join(lines) if rows else ""


def _parameter_types() -> str:
    used = {name for _, each in definitions() for name in re.findall(r"\{\w*:(\w+)\}", each.pattern)}
    rows = [_row(f"`{name}`", _accepted(name)) for name in sorted(used, key=str.lower)]
    return "\n".join(["## Parameter types", "", NOTATION, "", _row("Type", "Accepts"), "|---|---|", *rows, ""])


def _accepted(name: str) -> str:
    if name not in ParseMatcher.TYPE_REGISTRY:
        return BUILT_IN_TYPES[name]
    pattern: str = ParseMatcher.TYPE_REGISTRY[name].pattern
    return ", ".join(f"`{_legible(choice)}`" for choice in _choices(pattern))


def _legible(pattern: str) -> str:
    for regular, plain in LEGIBLE.items():
        pattern = re.sub(regular, plain, pattern)
    return pattern


def _choices(pattern: str) -> list[str]:
    """Split a regular expression into its outermost alternatives."""
    choices, depth = [""], 0
    for token in re.findall(r"\\.|\[[^]]*\]|.", pattern):
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            choices.append("")
        else:
            choices[-1] += token
    return choices


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(render())
