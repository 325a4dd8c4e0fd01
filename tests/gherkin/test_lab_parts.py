"""Which parts of the lab `run --lab` leaves out."""

import pytest

from nodespec.lab_use import unneeded
from support.catalog import BY_PREFIX
from support.run.feature_file import read_feature
from support.run.selection import identity
from support.vocabulary import needs_of

PARTS = {"nfd": "nfd", "topology_updater": "nfd", "volumes": "local-path"}  # By subject.


@pytest.mark.parametrize(
    ("tag", "parts"),
    [("smt-alignment", {"nfd", "local-path"}), ("topology-updater", {"local-path"}), ("core", set())],
)
def test_a_selection_gets_only_the_parts_that_it_uses(scenarios, tag, parts):
    assert unneeded(each for each in scenarios if tag in each.effective_tags) == parts


def test_no_scenario_has_a_need_of_a_subject_whose_part_is_left_out(scenarios):
    assert {identity(each)[0].partition("-")[0] for each in scenarios} == set(BY_PREFIX)
    for scenario in scenarios:
        packages = {word for need in needs_of(scenario) for word in type(need).__module__.split(".")}
        assert unneeded([scenario]).isdisjoint(map(PARTS.get, packages)), scenario.location


def test_a_users_own_scenario_gets_every_part(tmp_path):
    (tmp_path / "own.feature").write_text("Feature: Own\n  @CPU-03\n  Scenario: Own\n    Given anything\n")
    assert unneeded(read_feature(str(tmp_path / "own.feature")).walk_scenarios()) == set()
