"""Matches the results of one run with those of another."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass

from support.report.grouping import group_by, identity, in_order
from support.report.model import Report, Result


@dataclass(frozen=True, slots=True)
class Pair:
    """A scenario's results in two runs. A side is None if that run has no matching result."""

    scenario: Result  # The new result, or the old one if there is no new one.
    old: Result | None
    new: Result | None
    regressed: bool

    @property
    def changed(self) -> bool:
        return self.regressed or not (self.old and self.new and self.old.outcome == self.new.outcome)

    @property
    def improved(self) -> bool:
        return bool(self.changed and self.old and self.new and self.new.outcome == "passed")

    @property
    def moved(self) -> bool:
        return bool(self.old and self.new and self.old.node and self.new.node not in (None, self.old.node))


# Ways to match two results, best first. The node alone is not enough: the planner may pick another node,
# an upgrade may replace nodes, and a scenario that was not run has no node.
# Each is a pair of functions, whose values for the old and the new result must be equal, and not None.
_Key = Callable[[Result], Hashable]
_MATCHES: list[tuple[_Key, _Key]] = [
    (lambda old: old.node, lambda new: new.node),
    (lambda old: old.outcome, lambda new: new.outcome),
    (lambda old: old.outcome == "passed", lambda new: True),
    (lambda old: True, lambda new: True),
]


def pair_up(old: Report, new: Report) -> list[Pair]:
    before = group_by(in_order(old.scenarios), identity)
    after = group_by(in_order(new.scenarios), identity)
    return [pair for key in after | before for pair in _pair_scenario(before.get(key, []), after.get(key, []))]


def _pair_scenario(before: list[Result], after: list[Result]) -> list[Pair]:
    matched, dropped, added = _match(before, after)
    kinds = {(result.outcome, bool(result.waivers)): result for result in before}.values()
    still_passes = any(result.outcome == "passed" for result in after)
    return [
        *(Pair(new, old, new, _is_worse(old, new)) for old, new in matched),
        *(Pair(new, None, new, _is_worse_than_all(kinds, new)) for new in added),
        *(Pair(old, old, None, old.outcome == "passed" and not still_passes) for old in dropped),
    ]


def _is_worse(old: Result, new: Result) -> bool:
    if old.outcome == "passed" or new.outcome != "failed":
        return old.outcome == "passed" != new.outcome
    if new.waivers:
        return False
    steps = {step.text for step in new.steps if step.status == "failed"}
    had_passed = any(step.status == "passed" and step.text in steps for step in old.steps)
    return old.outcome != "failed" or bool(old.waivers) or had_passed or len(new.offenders) > len(old.offenders)


def _is_worse_than_all(olds: Collection[Result], new: Result) -> bool:
    return bool(olds) and new.outcome != "not-run" and all(_is_worse(old, new) for old in olds)


def _match(before: list[Result], after: list[Result]) -> tuple[list[tuple[Result, Result]], list[Result], list[Result]]:
    """Return the matched pairs, closest first, then the unmatched old results, then the unmatched new ones."""
    olds, news = dict(enumerate(before)), dict(enumerate(after))
    matched = []
    for old_key, new_key in _MATCHES:
        partners: dict[Hashable, list[int]] = defaultdict(list)
        for number, new in reversed(news.items()):
            partners[new_key(new)].append(number)
        for place, old in list(olds.items()):
            if (key := old_key(old)) is not None and partners.get(key):
                matched.append((olds.pop(place), news.pop(partners[key].pop())))
    return matched, list(olds.values()), list(news.values())
