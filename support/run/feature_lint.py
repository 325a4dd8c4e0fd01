"""Finds the mistakes in a feature that would let a scenario pass, or vanish, with something unchecked."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from behave import i18n
from behave.model import Rule, ScenarioOutline
from behave.runner import the_step_registry as registry

from support.engine.needs import Audit, Need
from support.errors import BadInput
from support.report.text import printable
from support.run.feature_file import FEATURES, text_of
from support.run.step_hints import step_hint
from support.subjects.cpu_manager import ephemeral
from support.subjects.resize.needs import RoomToGrow
from support.userfile import suggestion
from support.vocabulary import needs_of_step
from support.workloads.container_references import unknown_container
from support.workloads.manifest.needs import FitsManifest
from support.workloads.manifest.rewrite import rival_objects
from support.workloads.request import PodRequest

Mistake = tuple[str, str]  # file:line, and what is wrong there.
STEP_TYPES = ("given", "when", "then", "and", "but")
HEADINGS = ("scenario", "scenario_outline", "background")
BULLET = re.compile(r"^\W*(\d+[.)])?\W*")


def refuse_mistakes(features: Iterable[Any], scenarios: Iterable[Any]) -> None:
    """Raise BadInput listing every mistake in the features' descriptions, and in the scenarios and outlines."""
    found: dict[str, str] = {}
    for place, mistake in (*_in_prose(features), *(each for it in scenarios for each in _in_scenario(it))):
        found.setdefault(place, f"{place}: {mistake}")  # Backgrounds and outlines repeat their lines.
    lines = list(found.values())
    if lines:
        raise BadInput("\n  ".join([f"{len(lines)} mistakes in the features:", *lines]) if lines[1:] else lines[0])


def _in_prose(features: Iterable[Any]) -> Iterator[Mistake]:
    """Yield steps in the description of a Feature or Rule, where behave puts a misspelt heading and all its steps."""
    for feature in features:
        words = i18n.languages[feature.language]
        for section in (feature, *(item for item in feature.run_items if isinstance(item, Rule))):
            lines = section.description
            for line, following in zip(lines, [*lines[1:], ""], strict=False):
                heading = _is_like(line.partition(":")[0], (word for kind in HEADINGS for word in words[kind]), 0.8)
                if (heading and _after_keyword(following, words)) or _is_phrase(_after_keyword(line, words)):
                    yield _ignored(section, line, "Steps stand under a heading such as `Scenario:`")
                    break


def _in_scenario(scenario: Any) -> Iterator[Mistake]:
    written = scenario.parent if isinstance(scenario.parent, ScenarioOutline) else scenario
    words = i18n.languages[scenario.feature.language]
    ignored = [
        _ignored(section, line, "A step starts with Given, When, Then, And or But, and a space; a comment with #")
        for section in filter(None, (scenario.feature.background, scenario.background, written))
        for line in section.description
        if _looks_like_step(line, words)
    ]
    yield from ignored
    if not written.steps and not ignored:
        yield str(written.location), "the scenario has no steps"
    if isinstance(written, ScenarioOutline):
        yield from _in_outline(written)
    if not isinstance(scenario, ScenarioOutline):
        for step in scenario.all_steps:
            yield from _in_step(step)
        with suppress(BadInput):  # What a step needs is not known, and that is the mistake.
            yield from _between_steps(list(scenario.all_steps))


def _in_outline(outline: Any) -> Iterator[Mistake]:
    if not outline.examples:
        yield str(outline.location), "the outline has no Examples"
    for examples in outline.examples:
        if examples.table is None or not examples.table.rows:
            yield str(examples.location), "the Examples have no rows under a heading"
            continue
        columns = examples.table.headings
        for step in outline.steps:
            cells = [cell for row in step.table for cell in row.cells] if step.table is not None else []
            for name in re.findall(r"<([^<>]+)>", " ".join([step.name, *cells])):
                if name not in columns and _is_like(name, columns, 0.75):  # Any other <name> may be literal text.
                    yield str(step.location), f"the Examples have no column {name!r}{suggestion(name, columns)}"


def _in_step(step: Any) -> Iterator[Mistake]:
    if not registry.find_match(step):
        phrases = (each.pattern for kind in (step.step_type, "step") for each in registry.steps[kind])
        unseen = " (it has a no-break space)" if "\N{NO-BREAK SPACE}" in step.name else ""
        yield str(step.location), f"no such step: {step.name}{unseen}{step_hint(step.name, phrases)}"
        return
    try:
        needs_of_step(step)
    except BadInput as error:
        yield str(step.location), str(error).removeprefix(f"{step.location}: ")


def _between_steps(steps: list[Any]) -> Iterator[Mistake]:
    """Yield each manifest that contradicts an earlier one, and each name of a container that no manifest has."""
    earlier: list[Need] = []
    knows_all_pods = True  # A step of the user's own may make any pod, and so may one that is undefined.
    for step in steps:
        needs, match = needs_of_step(step), registry.find_match(step)
        manifests = [need.manifest for need in earlier if isinstance(need, FitsManifest)]
        for need in needs:
            if isinstance(need, FitsManifest) and (rivalry := rival_objects(manifests, need.manifest)):
                yield str(step.location), rivalry
        is_ours = bool(match) and Path(match.location.filename).resolve().is_relative_to(FEATURES)
        if manifests and knows_all_pods and is_ours:
            pods = (need for need in earlier if isinstance(need, PodRequest) and not isinstance(need, RoomToGrow))
            names = {each.name for pod in pods for each in pod.containers if each.role != "init"}
            for name in re.findall(r'the container "([^"]+)"', step.name):
                if name != ephemeral.NAME and (mistake := unknown_container(name, names)):
                    yield str(step.location), mistake
        knows_all_pods &= (is_ours or step.step_type == "then") and not any(isinstance(need, Audit) for need in needs)
        earlier += needs


def _looks_like_step(line: str, words: dict[str, list[str]]) -> bool:
    """Return whether the line looks like a step, even behind a bullet or with its keyword misspelt or missing."""
    plain = " ".join(BULLET.sub("", line).split())
    first, _, rest = plain.partition(" ")
    if _after_keyword(line, words) or _is_phrase(plain) or _is_phrase(rest):
        return True
    return _is_like(first, _keywords(words), 0.75) and _is_like(rest, (each.pattern for each in _definitions()), 0.85)


def _after_keyword(line: str, words: dict[str, list[str]]) -> str:
    """Return the text after the line's leading step keyword, ignoring any bullet. Empty if there is no keyword."""
    found = re.match(rf"(?:{'|'.join(map(re.escape, _keywords(words)))})\b\W*(.*)", BULLET.sub("", line), re.IGNORECASE)
    return found[1] if found else ""


def _keywords(words: dict[str, list[str]]) -> list[str]:
    return [word.strip() for kind in STEP_TYPES for word in words[kind] if word.strip() != "*"]


def _definitions() -> list[Any]:
    return [definition for definitions in registry.steps.values() for definition in definitions]


def _is_phrase(text: str) -> bool:
    return bool(text) and any(definition.match(text) for definition in _definitions())


def _is_like(text: str, others: Iterable[str], likeness: float) -> bool:
    return bool(difflib.get_close_matches(text.casefold(), [each.casefold() for each in others], 1, likeness))


def _ignored(section: Any, line: str, advice: str) -> Mistake:
    """Return the mistake for a description line. It searches the file, because behave keeps no line number for one."""
    lines = [printable(each.strip()) for each in text_of(section.filename).splitlines()]
    number = lines.index(printable(line), section.line) + 1  # Some descriptions have been spelt out already.
    return f"{section.filename}:{number}", f"this line would be ignored as description: {line!r}. {advice}"
