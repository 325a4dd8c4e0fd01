"""Records what matchers examine and find during a scenario, since hamcrest itself passes on only text."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

UNTYPED = "other"
NOTHING_EXAMINED = "nothing-examined"


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong. A known fault names the kinds that it explains."""

    kind: str
    text: str
    node: str | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Measurement:
    """A number with its unit and its limits. Of several numbers, it is the one nearest to a limit, or furthest past."""

    number: float
    unit: str = ""
    least: float | None = None
    most: float | None = None
    histogram: tuple[tuple[float, int], ...] = ()  # Each bucket's value in `unit`, and its count. None is empty.

    @property
    def margin(self) -> float:
        """How far the number is within its nearest limit. Negative if it is past one."""
        above = math.inf if self.least is None else self.number - self.least
        return min(above, math.inf if self.most is None else self.most - self.number)


@dataclass(frozen=True)
class Observed:
    """A value that a matcher has seen, whether it was the wanted one or not."""

    name: str  # It is the same on each node and in each run, as "vm.stat_interval" is.
    value: str
    wanted: str = ""
    node: str | None = None
    measurement: Measurement | None = None
    wrong: bool = False  # The report sets it too for a measurement that is past a limit.
    steady: bool = False  # It is configuration, so any difference between two nodes or two runs is worth telling.


@dataclass(frozen=True)
class Judgement:
    """The result of one matcher on one input: what it expected, examined and found wrong."""

    expected: str
    examined: tuple[str, ...]  # The names of the things examined; "" for one without a name.
    findings: tuple[Finding, ...]
    observed: tuple[Observed, ...] = ()


@dataclass
class Ledger:
    """The judgements of one scenario. When a check is repeated, as in polling, the latest judgement counts."""

    _latest: dict[tuple[str, tuple[str, ...]], Judgement] = field(default_factory=dict)
    _mismatches: dict[str, Judgement] = field(default_factory=dict)
    _decisive: dict[tuple[str | None, object], Judgement] = field(default_factory=dict)
    node: str | None = None  # The one whose turn it is, while a step runs for each of several.

    def add(self, judgement: Judgement, mismatch: str | None = None) -> None:
        self._latest[judgement.expected, judgement.examined] = judgement
        if mismatch is not None or not judgement.findings:  # Otherwise a step has only asked, and asserted nothing.
            asked = frozenset((each.node, each.wanted) for each in judgement.observed)  # `examined` may not tell.
            self._decisive[self.node, (judgement.expected, judgement.examined, asked)] = judgement
        if mismatch:
            self._mismatches[mismatch.strip()] = judgement

    def examined(self) -> dict[str, list[str]]:
        """Return the things that were examined, by what was expected of them."""
        things: dict[str, dict[str, None]] = {}
        for expected, names in self._latest:
            things.setdefault(expected, {}).update(dict.fromkeys(names))
        return {expected: list(names) for expected, names in things.items() if names}

    def observed(self) -> list[Observed]:
        found = ((node, each) for (node, _), judgement in self._decisive.items() for each in judgement.observed)
        return list(dict.fromkeys(each if each.node else replace(each, node=node) for node, each in found))

    def without_values(self) -> list[tuple[str | None, Judgement]]:
        """Return the judgements of the matchers that have named no value, each with the node whose turn it was."""
        valued = {each.expected for each in self._decisive.values() if each.observed}
        return [(node, each) for (node, _), each in self._decisive.items() if each.expected not in valued]

    def findings_behind(self, message: str) -> list[Finding]:
        """Return the findings of the mismatch that a failure message ends with. A bare `assert` has none."""
        told = [text for text in self._mismatches if message.strip().endswith(f"but: {text}")]
        return list(self._mismatches[told[-1]].findings) if told else []


_open: list[Ledger] = []


@contextmanager
def recording(ledger: Ledger) -> Iterator[Ledger]:
    """Record every matcher's judgements in this ledger while the context is open."""
    _open.append(ledger)
    try:
        yield ledger
    finally:
        _open.pop()


def record(judgement: Judgement, mismatch: str | None = None) -> None:
    for ledger in _open[-1:]:
        ledger.add(judgement, mismatch)
