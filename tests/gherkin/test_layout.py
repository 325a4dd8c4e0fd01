from pathlib import Path

import pytest

from support.run.feature_file import FEATURES
from tests.gherkin.layout import formatted

TIDY = '''\
@topic
Feature: F
  Why it matters.

  Background:
    Given a node

  Rule: R

    # A comment.
    @X-01
    Scenario Outline: S
      When it has
        """
        a:
          b: 1
        """
      Then it is <it>

      @smoke
      Examples:
        | case | it     |
        | 1    | a \\| b |
'''


@pytest.mark.parametrize("file", sorted(FEATURES.rglob("*.feature")), ids=lambda file: str(file.relative_to(FEATURES)))
def test_a_feature_is_laid_out_like_all_others(file: Path) -> None:
    text = file.read_bytes().decode()
    assert text == formatted(text)


def test_a_tidy_feature_is_left_alone() -> None:
    assert formatted(TIDY) == TIDY


@pytest.mark.parametrize(
    ("tidy", "untidy"),
    [
        ("    Given a node", "  Given a node"),
        ("    Given a node", "\tGiven a node"),
        ("Rule: R", "Rule: R "),
        ("Rule: R\n", "Rule: R\n\n"),
        ("    @X-01", "@X-01"),
        ("  Why it", "Why it"),
        ("| case | it     |", "|case| it |"),
        ("b |\n", "b |"),
        ("\n", "\r\n"),
    ],
)
def test_untidiness_is_put_right(tidy: str, untidy: str) -> None:
    assert tidy in TIDY
    assert formatted(TIDY.replace(tidy, untidy)) == TIDY
