"""Folds findings that are symptoms under the finding that is their cause."""

from collections.abc import Iterable

from support.checks.base import Cause


def fold(causes: Iterable[Cause]) -> dict[Cause, list[Cause]]:
    """Return the causes that no other explains, each with its symptoms and theirs."""
    found = list(dict.fromkeys(causes))
    explaining = [each for each in found if each.explains]
    parents: dict[Cause, Cause] = {}

    def root_of(each: Cause) -> Cause:
        while each in parents:
            each = parents[each]
        return each

    for each in found:
        for other in explaining:
            if other.explains and other.explains(each) and root_of(other) is not each:
                parents[each] = other
                break
    folded: dict[Cause, list[Cause]] = {each: [] for each in found if each not in parents}
    for each in parents:
        folded[root_of(each)].append(each)
    return folded
