"""A matcher made from an expectation in words and a function that lists what is wrong."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from hamcrest.core.base_matcher import BaseMatcher
from hamcrest.core.description import Description

T = TypeVar("T")


class Expectation(BaseMatcher[T]):
    """Matches when there is no complaint. `found` opens a mismatch, and `picture` closes it."""

    def __init__(
        self,
        expected: str,
        complaints: Callable[[T], Iterable[str]],
        found: Callable[[T], str] | None = None,
        picture: Callable[[T], str] | None = None,
    ) -> None:
        self._expected = expected
        self._complaints = complaints
        self._found = found
        self._picture = picture

    def _matches(self, item: T) -> bool:
        return not list(self._complaints(item))

    def describe_to(self, description: Description) -> None:
        description.append_text(self._expected)

    def describe_mismatch(self, item: T, mismatch_description: Description) -> None:
        opening = [self._found(item)] if self._found else []
        mismatch_description.append_text("; ".join(filter(None, [*opening, *self._complaints(item)])))
        if self._picture:
            mismatch_description.append_text(f"\n\n{self._picture(item)}")
