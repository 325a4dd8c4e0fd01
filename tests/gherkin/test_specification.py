import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from behave.runner import the_step_registry as registry

from nodespec import ROOT
from nodespec.step_docs import definitions
from support.engine.needs import Consent
from support.run.feature_file import read_feature
from support.run.selection import ID, Scenario, identity
from support.vocabulary import needs_of


def test_every_step_is_defined(scenarios: list[Scenario]) -> None:
    steps = (step for scenario in scenarios for step in scenario.all_steps)
    assert {f"{step.location}: {step.name}" for step in steps if not registry.find_match(step)} == set()


def test_every_definition_is_used(scenarios: list[Scenario]) -> None:
    files = [Path(__file__).with_name("other_phrases.feature"), *ROOT.glob("examples/*/*.feature")]
    others = [scenario for file in files for scenario in read_feature(str(file)).walk_scenarios()]
    used = {id(registry.find_step_definition(step)) for each in (*scenarios, *others) for step in each.all_steps}
    assert id(None) not in used
    assert [definition.pattern for _, definition in definitions() if id(definition) not in used] == []


def test_each_scenario_has_one_id(scenarios: list[Scenario]) -> None:
    ids = {str(scenario.location): list(filter(ID.fullmatch, scenario.effective_tags)) for scenario in scenarios}
    assert {location: found for location, found in ids.items() if len(found) != 1} == {}


def test_id_and_case_name_one_scenario(scenarios: list[Scenario]) -> None:
    locations = defaultdict(list)
    for scenario in scenarios:
        locations[identity(scenario)].append(str(scenario.location))
    assert {name: found for name, found in locations.items() if len(found) > 1} == {}


def test_a_scenario_that_needs_consent_is_tagged_disruptive(scenarios: list[Scenario]) -> None:
    disruptive = [each for each in scenarios if any(isinstance(need, Consent) for need in needs_of(each))]
    assert disruptive
    assert [str(each.location) for each in disruptive if "disruptive" not in each.effective_tags] == []


def test_the_page_of_steps_is_current(tmp_path: Path) -> None:
    subprocess.run([sys.executable, "-m", "nodespec.step_docs", tmp_path / "steps.md"], cwd=ROOT, check=True)
    assert (ROOT / "docs/steps.md").read_text() == (tmp_path / "steps.md").read_text(), "run `make docs`"
