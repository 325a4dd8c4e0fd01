"""Which pairs of traits the trials have had."""

from collections import Counter
from collections.abc import Collection
from itertools import combinations

Pair = tuple[str, str]


def pairs_of(traits: Collection[str]) -> set[Pair]:
    return set(combinations(sorted(traits), 2))


class Coverage:
    """Counts the trials that had each pair of traits, and knows the pairs that the generator has thought of."""

    def __init__(self) -> None:
        self._tried: Counter[Pair] = Counter()
        self._possible: set[Pair] = set()

    def novelty(self, traits: Collection[str]) -> float:
        """Return how much there is to learn from a trial with these traits: the more, the rarer its pairs have been."""
        pairs = pairs_of(traits)
        self._possible |= pairs
        return sum(1 / (1 + self._tried[pair]) for pair in sorted(pairs)) / (1 + len(pairs))

    def add(self, traits: Collection[str]) -> None:
        self._tried.update(pairs_of(traits))
        self._possible |= pairs_of(traits)

    @property
    def covered(self) -> int:
        return len(self._tried)

    @property
    def missing(self) -> list[Pair]:
        return sorted(self._possible - self._tried.keys())
