"""What an exploration has learnt so far."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

from nodespec.explorer.coverage import Coverage
from nodespec.explorer.discovery import Discovery, Exploration
from nodespec.explorer.failure import Failure
from support.engine.known_faults import KnownFault


@dataclass
class Search:
    """The report, the coverage and the failures seen. It outlasts a run, since each shape of the lab has its own."""

    report: Exploration
    faults: Sequence[KnownFault]  # Only to name what has been found. The search never looks at them.
    save: Callable[[], None]
    coverage: Coverage = field(default_factory=Coverage)
    seen: list[tuple[Failure, Discovery | None]] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self.random = Random(self.report.seed)

    def is_duplicate(self, failure: Failure) -> bool:
        """Return whether an earlier failure had the same symptom and needed no trait that this one lacks."""
        for earlier, found in self.seen:
            if failure.running and not (found or earlier.running):
                continue  # What only waiting pods did says nothing of pods that run.
            if earlier.symptom == failure.symptom and earlier.traits <= failure.traits:
                if found:
                    found.duplicates += 1
                return True
        return False

    def add(self, failure: Failure, found: Discovery) -> None:
        """Report a discovery. It takes the place of an earlier one that turns out to be its duplicate."""
        for place, (earlier, its) in enumerate(self.seen):
            if its and earlier.symptom == failure.symptom and failure.traits <= earlier.traits:
                found.duplicates = its.duplicates + (found.operations != its.operations)  # Else it was shrunk further
                found.name, found.operations, found.seconds = its.name, its.operations, its.seconds
                self.seen[place] = failure, found
                self.report.found[self.report.found.index(its)] = found
                return
        self.seen.append((failure, found))
        self.report.found.append(found)

    def update(self) -> None:
        self.report.seconds = round(time.monotonic() - self.began)
        self.report.covered, self.report.uncovered = self.coverage.covered, self.coverage.missing
        self.save()
