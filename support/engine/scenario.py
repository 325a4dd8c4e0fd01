"""Scenarios that are defined in Python, without a feature file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from support.engine.failures import Failures, StepFailure
from support.engine.needs import Need
from support.engine.world import World


@dataclass(frozen=True)
class Step:
    """One step of a scenario: its text, the function that runs it, and its needs."""

    keyword: Literal["Given", "When", "Then"]
    text: str
    run: Callable[[World], object]
    needs: Sequence[Need] = ()


@dataclass(frozen=True)
class Scenario:
    """A scenario that `Executor.execute` can run."""

    id: str
    name: str
    steps: Sequence[Step]
    case: str = "1"


class OpenScenario:
    """A scenario that is given its steps one by one. `keywords` is the list that its world's timeline follows."""

    def __init__(self, world: World, keywords: list[str]) -> None:
        self.world, self._keywords, self._failures = world, keywords, Failures(world.ledger)

    def run(self, step: Step) -> StepFailure | None:
        """Run a step, and return its failure, if any. What keeps it from being judged is raised."""
        self._keywords.append(step.keyword.lower())
        try:
            self.world.perform(lambda: step.run(self.world))
        except AssertionError as error:
            return self._failures.add(self.world.timeline.now, error)
        return None
