"""Writes docs/steps.md from the step definitions: `python -m nodespec.step_docs FILE`."""

import ast
import re
import sys
from pathlib import Path
from typing import Any

from behave.matchers import ParseMatcher
from behave.model_describe import ModelDescriptor
from behave.runner import the_step_registry as registry
from behave.runner_util import exec_file

from nodespec import ROOT
from support.run.feature_file import FEATURES, read_feature
from support.run.selection import ID
from support.workloads.log_numbers import NUMBER, UNIT

KEYWORDS = {"given": "Given", "step": "Given, When", "when": "When", "then": "Then"}
BUILT_IN_TYPES = {
    "d": "a whole number",
    "f": "a decimal number",
    "l": "letters",
    "w": "a word",
    "S": "text without spaces",
}
LEGIBLE = {
    re.escape(f"{NUMBER}(?: ?{UNIT})?"): "NUMBER[ UNIT]",
    r'\[\^"\]\+': "NAME",
    r"\[1-9\]\\d\*|\\d\+": "N",
    r"\(\?:([^()]*)\)\?": r"[\1]",
    r"\(\?:": "(",
    r"(\w)\?": r"[\1]",
    r"\\(\W)": r"\1",
}
INTRODUCTION = """\
# Steps

Every step that a feature can use, yours included: `nodespec run my-features/`. `make docs` generates this page.

Each row has an example that you can copy, and a link to a scenario that uses it. If the step has parameters, its
pattern follows: `{name:Type}` stands for one of the [parameter types](#parameter-types), and `{name}` for any text.
"""
NOTATION = "`N` is a number, and what stands in `[]` is optional."
# What a reader wants to do, and the files in features/steps/ that have the steps for it.
TASKS = {
    "State how a pool's nodes are set up": ["configuration"],
    "Check your own workloads": ["workload"],
    "Measure a workload": ["result"],
    "Check a container's CPUs, memory and devices": ["cpu", "quota", "memory", "device"],
    "See what survives a change": ["host", "resize"],
    "Audit the nodes as they are": ["audit"],
    "Test the kubelet with settings and pods of your choice": [
        "node",
        "pod",
        "pod_level",
        "admission",
        "pod_resources",
    ],
    "Test Node Feature Discovery": ["nfd_program", "nfd_rule", "nfd_mark", "nfd_pod", "zone"],
    "Test volumes and scheduling": ["volume", "scheduling", "volcano"],
}
# A step's example is its first use in these.
EXAMPLES = ("examples/telco/*.feature", "examples/*/*.feature", "features/**/*.feature", "tests/gherkin/*.feature")
Example = tuple[Any, str]  # A use of a step, and a link to its scenario.


def render() -> str:
    """Return the text of docs/steps.md.

    No steps may be loaded beforehand: this finds out which file defines a step by loading the files one by one.
    """
    by_file = {file: _load(file) for file in sorted((FEATURES / "steps").glob("*.py"))}
    tasks = {task: [FEATURES / f"steps/{name}_steps.py" for name in names] for task, names in TASKS.items()}
    if left := [
        file.name for file, defined in by_file.items() if defined and not any(file in each for each in tasks.values())
    ]:
        raise SystemExit(f"add {', '.join(left)} to TASKS in {__file__}")
    examples = _examples()
    pieces = [INTRODUCTION, "".join(f"- [{task}](#{_anchor(task)})\n" for task in TASKS)]
    for task, files in tasks.items():
        pieces += [f"## {task}\n", *(_section(file, by_file[file], examples) for file in files)]
    return "\n".join([*pieces, _parameter_types()])


def definitions() -> list[tuple[str, Any]]:
    return [(keyword, definition) for keyword in KEYWORDS for definition in registry.steps[keyword]]


def _load(file: Path) -> list[tuple[str, Any]]:
    before = definitions()
    exec_file(str(file), {})
    return [each for each in definitions() if each not in before]


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))


def _examples() -> dict[int, Example]:
    """Return an example for the id of each step definition."""
    found: dict[int, Example] = {}
    for file in dict.fromkeys(file for pattern in EXAMPLES for file in sorted(ROOT.glob(pattern))):
        for scenario in read_feature(str(file)).walk_scenarios():
            name = next(filter(ID.fullmatch, sorted(scenario.effective_tags)), "other")
            for step in scenario.all_steps:
                example = step, f"[{name}](../{file.relative_to(ROOT)})"
                found.setdefault(id(registry.find_step_definition(step)), example)
    return found


def _section(file: Path, defined: list[tuple[str, Any]], examples: dict[int, Example]) -> str:
    rows, with_data = [], []
    for keyword, definition in defined:
        if id(definition) not in examples:
            raise SystemExit(f"no scenario uses this step, so it has no example: {definition.pattern}")
        step, link = examples[id(definition)]
        pattern = f"`{definition.pattern}`" if "{" in definition.pattern else ""
        rows.append(_row(KEYWORDS[keyword], step.name, pattern, link))
        if step.table or step.text:
            with_data.append(_with_data(step))
    summary = " ".join((ast.get_docstring(ast.parse(file.read_text())) or "").split())
    lines = [summary, "", _row("Keyword", "Example", "Pattern", "Scenario"), "|---|---|---|---|", *rows, ""]
    return "\n".join([*lines, "```gherkin", "\n".join(with_data) + "```", ""] if with_data else lines)


def _with_data(step: Any) -> str:
    describe = ModelDescriptor.describe_table if step.table else ModelDescriptor.describe_docstring
    return f"{step.step_type.title()} {step.name}\n{describe(step.table or step.text, '  ')}"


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
