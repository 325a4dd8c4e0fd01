"""The scenarios that behave's arguments select, and how the report names them."""

import fnmatch
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from behave.model import Rule
from behave.runner import the_step_registry as registry

from support.errors import BadInput
from support.report.model import Heading, Outcome, Result, StepRecord
from support.userfile import suggestion

FEATURES = Path(__file__).resolve().parents[2] / "features"
ID = re.compile(r"[A-Z]+-\d+")
CASE_TAG = "case."
Scenario = Any  # behave's, which has no types.


def select(config: Any, features: Iterable[Any]) -> list[Scenario]:
    scenarios = [scenario for feature in features for scenario in feature.walk_scenarios()]
    _require_known_tags(config.tags or [], {tag for scenario in scenarios for tag in scenario.effective_tags})
    selected = [scenario for scenario in scenarios if scenario.should_run(config)]
    if not selected:
        raise BadInput("no scenario matches the given tags, names and paths")
    for step in (step for scenario in selected for step in scenario.all_steps):
        if not registry.find_match(step):
            phrases = (each.pattern for kind in (step.step_type, "step") for each in registry.steps[kind])
            raise BadInput(f"{step.location}: no such step: {step.name}{suggestion(step.name, phrases)}")
    return selected


def _require_known_tags(expressions: str | list[str], known: set[str]) -> None:
    """A mistyped tag after `not` would quietly run what was meant to be left out."""
    text = expressions if isinstance(expressions, str) else " ".join(expressions)
    typed = {word.lstrip("~-@") for word in re.findall(r"[^\s(),]+", text)} - {"and", "or", "not"}
    if typed - known:
        sources = (path.read_text() for path in FEATURES.rglob("*.feature"))
        known = known | {tag for source in sources for tag in re.findall(r"(?<!\S)@(\S+)", source)}
    for tag in sorted(typed):
        if not fnmatch.filter(known, tag):
            raise BadInput(f"no scenario has the tag @{tag}{suggestion(f'@{tag}', (f'@{each}' for each in known))}")


def identity(scenario: Scenario) -> tuple[str, str]:
    """Its id tag, and its `case` column or `@case.N` tag. Somebody's own scenario may have neither."""
    tags = sorted(scenario.effective_tags)
    row = getattr(scenario, "_row", None)
    title = scenario.parent.name if row else scenario.name
    behaviour = next(filter(ID.fullmatch, tags), f"{Path(scenario.filename).stem}: {title}")
    if row:
        return behaviour, str(row.get("case") or row.id)
    return behaviour, next((tag.removeprefix(CASE_TAG) for tag in tags if tag.startswith(CASE_TAG)), "1")


def result_of(scenario: Scenario, outcome: Outcome, reason: str | None = None) -> Result:
    behaviour, case = identity(scenario)
    rule = scenario.parent
    while rule and not isinstance(rule, Rule):
        rule = rule.parent
    return Result(
        id=behaviour,
        case=case,
        name=re.sub(r" -- @\d+\.\d+.*", "", scenario.name),
        outcome=outcome,
        reason=reason,
        location=str(scenario.location),
        tags=sorted(scenario.effective_tags),
        feature=_heading(scenario.feature),
        rule=_heading(rule) if rule else None,
        steps=[_step_record(step) for step in scenario.all_steps],
    )


def _heading(container: Any) -> Heading:
    return Heading(name=container.name, description="\n".join(container.description))


def _step_record(step: Any) -> StepRecord:
    unusual = "error" if step.status.has_failed() else "skipped"
    status: Any = step.status.name if step.status.name in ("passed", "failed") else unusual
    return StepRecord(
        keyword=step.keyword,
        text=step.name,
        table=[list(step.table.headings), *(list(row.cells) for row in step.table)] if step.table else [],
        status=status,
        seconds=round(step.duration, 1),
    )
