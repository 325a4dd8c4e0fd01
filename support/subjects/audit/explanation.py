"""Gives a finding that is a symptom the remedy of its cause, which another scenario of the audit reports."""

from dataclasses import replace

from support.checks.base import Cause, Check
from support.checks.folding import fold
from support.checks.gaps import observations_of
from support.checks.registry import applying
from support.node.reading import Reading


def _possible_causes(node: Reading) -> list[Cause]:
    checks = (check for check in applying(node.settings) if check.explaining)
    return [each for check in checks for each in observations_of(check, node) if isinstance(each, Cause)]


def explained(node: Reading, check: Check[Reading], found: list[Cause]) -> list[Cause]:
    """Return a check's findings on the node. Its own symptoms are left out, and another's name their cause."""
    others = [] if check.explaining or not found else node.derived(_possible_causes)
    result = []
    for root, symptoms in fold([*others, *found]).items():
        if root in found:
            result.append(root)
        else:
            result += (_as_symptom(each, root) for each in symptoms if each in found)
    return sorted(result, key=lambda each: -each.lost)


def _as_symptom(found: Cause, root: Cause) -> Cause:
    told = found.text.rpartition(" Remedy: ")[0]
    text = f"{told} The cause: {root.offender} {root.evidence}. Remedy: {root.remedy}"
    return replace(found, text=text, remedy=root.remedy)
