"""Tracks which step is running, so that a reading can be placed before or after an action."""

from collections.abc import Callable, Sequence

from support.engine.needs import EachGivenNode, Need


class Timeline:
    """A scenario's position among its steps, which count from 0. Every Given or When is an action, even a user's."""

    def __init__(
        self,
        types: Sequence[str] = (),
        finished: Callable[[], int] = int,
        needs: Callable[[int], Sequence[Need]] = lambda number: (),
    ) -> None:
        """Follow steps of the given `types` (given, when or then).

        `finished` returns how many have ended so far, and `needs` what the step of that number needs.
        """
        self._types = types
        self._finished = finished
        self._needs = needs

    @property
    def now(self) -> int:
        """The number of the step that is running."""
        return self._finished()

    @property
    def stands_alone(self) -> bool:
        """Whether the running step is a Then about the node itself, which no earlier step has to prepare."""
        return not self.is_action(self.now) and any(isinstance(need, EachGivenNode) for need in self._needs(self.now))

    def is_action(self, number: int) -> bool:
        return self._types[number] != "then"

    def actions_after(self, number: int) -> set[int]:
        """Return the numbers of the actions after step `number`, up to the running step."""
        return {n for n, kind in enumerate(self._types[: self.now + 1]) if kind != "then" and n > number}

    @property
    def last_action(self) -> int:
        """The number of the latest action, which may be the running step. It is -1 before the first action."""
        return max(self.actions_after(-1), default=-1)

    @property
    def first_when(self) -> int:
        """The number of the first of the consecutive Whens that end in the latest action, or else of that action."""
        first = self.last_action
        while first > 0 and self._types[first] == self._types[first - 1] == "when":
            first -= 1
        return first
