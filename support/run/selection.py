"""The scenarios that behave's arguments select, and how the report names them."""

import fnmatch
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from behave.model import Rule, ScenarioOutline

from support.catalog import BY_PREFIX
from support.engine.as_is import Topic
from support.engine.needs import BUNDLED, Need
from support.errors import BadInput
from support.report.model import Heading, Outcome, Result, StepRecord
from support.report.text import title
from support.run.behave_files import also_read
from support.run.feature_file import CASE_TAG, FEATURES
from support.run.feature_lint import refuse_mistakes
from support.settings import EMPTY
from support.userfile import suggestion
from support.vocabulary import needs_of

ID = re.compile(r"[A-Z]+-\d+")
SELECTORS = ("config_tags", "default_tags", "name", "paths", "include_re", "exclude_re")  # In behave.ini.
Scenario = Any  # behave's Scenario. behave has no type hints.


def select(config: Any, features: Iterable[Any]) -> list[Scenario]:
    """Return the scenarios to run. Raises BadInput for a mistake in the selection, or in what it selects."""
    _refuse_empty_options(config)
    features = list(features)
    scenarios = [scenario for feature in features for scenario in feature.walk_scenarios()]
    rowless = [outline for feature in features for outline in _rowless_outlines(feature, config.paths)]
    known = {tag for scenario in (*scenarios, *rowless) for tag in scenario.effective_tags}
    _require_known_tags(config.tags or [], known)
    rowless = [each for each in rowless if _is_selected(each, config)]
    _resolve_reported_names(config, scenarios)
    selected = [scenario for scenario in scenarios if scenario.should_run(config)]
    refuse_mistakes([each for each in features if each.should_run(config)], [*selected, *rowless])
    if not selected:
        raise BadInput(f"no scenario matches the given tags, names and paths{also_read(*SELECTORS)}")
    return selected


def _refuse_empty_options(config: Any) -> None:
    """Raise BadInput if a selection option is empty, as from an unset shell variable: it would select everything."""
    options = {
        "--name": config.name or [],
        "--include": [config.include_re],
        "--exclude": [config.exclude_re],
    }
    for flag, values in options.items():
        if any(isinstance(value, str) and not value.strip() for value in values):
            raise BadInput(f"{flag} {EMPTY}")


def _rowless_outlines(feature: Any, paths: list[str]) -> list[Any]:
    """Return the outlines that yield no scenario, except those that PATH:LINE has left out."""
    whole = not any(scenario.should_skip for scenario in feature.walk_scenarios())
    return [
        each
        for each in feature.walk_scenarios(with_outlines=True)
        if isinstance(each, ScenarioOutline) and not each.scenarios
        if whole or any(path.endswith(f"{Path(each.filename).name}:{each.line}") for path in paths)
    ]


def _is_selected(outline: Any, config: Any) -> bool:
    tags = outline.effective_tags.union(*(examples.tags for examples in outline.examples))
    return bool(config.tag_expression.check(tags) and (not config.name or config.name_re.search(outline.name)))


def _resolve_reported_names(config: Any, scenarios: list[Scenario]) -> None:
    """Let --name select a scenario by its name in a report, such as `CPU-03 [2]`.

    behave matches only titles, so this marks the other scenarios as skipped and turns behave's name filter off.
    """
    named = {id(each) for each in scenarios if config.name and _reported_names(each) & set(config.name)}
    if named:
        for scenario in scenarios:
            if id(scenario) not in named and not scenario.should_run_with_name_select(config):
                scenario.mark_skipped()
        config.name = None


def _reported_names(scenario: Scenario) -> set[str]:
    result = result_of(scenario, "not-run")
    return {result.id, f"{result.id} [{result.case}]", f"{result.id}/{result.case}", title(result)}


def _require_known_tags(expressions: str | list[str], known: set[str]) -> None:
    """Raise BadInput for a tag that no scenario has. After `not`, a typo would run what was meant to be left out."""
    text = expressions if isinstance(expressions, str) else " ".join(expressions)
    typed = {word.lstrip("~-@") for word in re.findall(r"[^\s(),]+", text)} - {"and", "or", "not"}
    if typed - known:
        sources = (path.read_text(encoding="utf-8") for path in FEATURES.rglob("*.feature"))
        known = known | {tag for source in sources for tag in re.findall(r"(?<!\S)@(\S+)", source)}
    for tag in sorted(typed):
        if not fnmatch.filter(known, tag):
            hint = suggestion(f"@{tag}", (f"@{each}" for each in known))
            raise BadInput(f"no scenario has the tag @{tag}{hint}{also_read('config_tags', 'default_tags')}")


def identity(scenario: Scenario) -> tuple[str, str]:
    """Return the scenario's id tag and its case, from the `case` column or a `@case.N` tag.

    A user's own scenario may have neither. Its id is then `file: name`, and its case is the row's id, or 1.
    """
    tags = sorted(scenario.effective_tags)
    row = getattr(scenario, "_row", None)
    name = scenario.parent.name if row else scenario.name
    behaviour = next(filter(ID.fullmatch, tags), f"{Path(scenario.filename).stem}: {name}")
    if row:
        return behaviour, str(row.get("case") or row.id)
    return behaviour, next((tag.removeprefix(CASE_TAG) for tag in tags if tag.startswith(CASE_TAG)), "1")


def prefix_of(scenario: Scenario) -> str | None:
    """Return the prefix of a bundled scenario's id, or None for a user's own scenario."""
    prefix = identity(scenario)[0].partition("-")[0]
    return prefix if prefix in BY_PREFIX and Path(scenario.filename).resolve().is_relative_to(FEATURES) else None


def topic_of(selected: Iterable[Scenario]) -> Topic:
    return Topic.of([needs_of(scenario) for scenario in selected if prefix_of(scenario)])


def planned_needs(scenario: Scenario, topic: Topic | None = None) -> list[Need]:
    """Return what the scenario's steps need, and whether it is a bundled one. `topic` is given under `as_is`."""
    return [*filter(None, [topic]), *needs_of(scenario), *([BUNDLED] if prefix_of(scenario) else [])]


def result_of(scenario: Scenario, outcome: Outcome, reason: str | None = None) -> Result:
    behaviour, case = identity(scenario)
    prefix = prefix_of(scenario)
    rule = scenario.parent
    while rule and not isinstance(rule, Rule):
        rule = rule.parent
    return Result(
        id=behaviour,
        case=case,
        name=re.sub(r" -- @\d+\.\d+.*", "", scenario.name),
        subject=BY_PREFIX[prefix].prefixes[prefix] if prefix else "",
        own=not prefix,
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
