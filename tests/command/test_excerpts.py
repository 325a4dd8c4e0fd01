from behave.parser import parse_feature

from nodespec.runner import excerpt
from nodespec.serial import batches_of

TEXT = """\
Feature: F
  Scenario: plain
  Rule: first
    Scenario Outline: row <n>
      Examples:
        | n |
        | 1 |
        | 2 |
  Rule: second
    Scenario: last
"""


def test_an_excerpt_has_the_very_scenarios_under_their_rule_and_leaves_the_feature_whole():
    feature = parse_feature(TEXT)
    row = feature.walk_scenarios()[2]
    part = excerpt(feature, [row])
    assert [rule.name for rule in part.run_items] == ["first"]
    assert [id(scenario) for scenario in part.walk_scenarios()] == [id(row)]
    assert len(feature.walk_scenarios()) == 4


def test_a_batch_ends_where_the_order_goes_back_or_to_another_feature():
    one, other = parse_feature(TEXT).walk_scenarios(), parse_feature(TEXT).walk_scenarios()
    batches = batches_of([one[0], one[2], one[1], other[3]])
    assert [[scenario.line for scenario in batch] for batch in batches] == [[2, 8], [7], [10]]
