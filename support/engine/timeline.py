"""Tracks which step is running, so that a reading can be placed before or after an action."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from support.engine.needs import Need, is_for_each_node


@dataclass(frozen=True)
class Timeline:
    """A scenario's position among its steps, which count from 0. Every Given or When is an action, even a user's."""

    types: Sequence[str] = ()  # Of each step: given, when or then.
    finished: Callable[[], int] = int  # Returns how many steps have ended so far.
    needs: Callable[[int], Sequence[Need]] = lambda number: ()  # Returns what the step of that number needs.

    @property
    def now(self) -> int:
        """The number of the step that is running."""
        return self.finished()

    @property
    def stands_alone(self) -> bool:
        """Whether the running step is a Then about the node itself, which no earlier step has to prepare."""
        return not self.is_action(self.now) and is_for_each_node(self.needs(self.now))

    def is_action(self, number: int) -> bool:
        return self.types[number] != "then"

    def actions_after(self, number: int) -> set[int]:
        """Return the numbers of the actions after step `number`, up to the running step."""
        return {n for n, kind in enumerate(self.types[: self.now + 1]) if kind != "then" and n > number}

    @property
    def last_action(self) -> int:
        """The number of the latest action, which may be the running step. It is -1 before the first action."""
        return max(self.actions_after(-1), default=-1)

    @property
    def first_when(self) -> int:
        """The number of the first of the consecutive Whens that end in the latest action, or else of that action."""
        first = self.last_action
        while first > 0 and self.types[first] == self.types[first - 1] == "when":
            first -= 1
        return first
