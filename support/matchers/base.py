"""A matcher made from an expectation in words and a function that lists what is wrong."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from hamcrest.core.base_matcher import BaseMatcher
from hamcrest.core.description import Description

from support.cpu.allocation import Allocation
from support.findings import NOTHING_EXAMINED, UNTYPED, Finding, Judgement, Observed, record

__all__ = ["Expectation", "Finding"]

T = TypeVar("T")


@dataclass(eq=False, repr=False)
class Expectation(BaseMatcher[T]):
    """A matcher that passes if it has examined something and `complaints` yields nothing.

    `examined` names the things in the input; without it the input counts as one thing. The text of a mismatch starts
    with `found` and ends with `picture`. A complaint in plain text is a finding that no known fault explains.
    `observed` gives the values that the report shows, also for a pass. If it gives only one, a complaint marks that
    as wrong. `complaints` may yield values too, and then marks them itself.
    """

    expected: str
    complaints: Callable[[T], Iterable[Finding | Observed | str]]
    found: Callable[[T], str] | None = None
    picture: Callable[[T], str] | None = None
    examined: Callable[[T], Iterable[str]] | None = None
    observed: Callable[[T], Iterable[Observed]] | None = None

    def judge(self, item: T) -> Judgement:
        examined = tuple(self.examined(item)) if self.examined else ("",)
        told = [Finding(UNTYPED, each) if isinstance(each, str) else each for each in self.complaints(item)]
        findings = [each for each in told if isinstance(each, Finding)]
        if not examined and not findings:
            findings.append(Finding(NOTHING_EXAMINED, "there was nothing to examine"))
        values = list(self.observed(item)) if self.observed else []
        told += [replace(values[0], wrong=True)] if findings and len(values) == 1 else values
        return Judgement(self.expected, examined, tuple(findings), tuple(it for it in told if isinstance(it, Observed)))

    def _matches(self, item: T) -> bool:
        judgement = self.judge(item)
        record(judgement)
        return not judgement.findings

    def describe_to(self, description: Description) -> None:
        description.append_text(self.expected)

    def describe_mismatch(self, item: T, mismatch_description: Description) -> None:
        judgement = self.judge(item)
        opening = [self.found(item)] if self.found else []
        text = "; ".join(filter(None, [*opening, self._listed(judgement.findings)]))
        if self.picture:
            text += f"\n\n{self.picture(item)}"
        record(judgement, text)
        mismatch_description.append_text(text)

    def _listed(self, findings: tuple[Finding, ...]) -> str:
        return "; ".join(filter(None, map(str, findings)))


def of_container(found: Allocation, what: str, value: str, wanted: str) -> Observed:
    """Return a container's value. The name leaves out its pod, which is another on each node and in each run."""
    return Observed(
        f'{what} of the container "{found.container.checkpoint_key[1]}"', value, wanted, found.snapshot.node
    )


def about_container(
    expected: str,
    kind: str,
    complaint: Callable[[Allocation], str | None],
    what: str,
    value: Callable[[Allocation], str],
) -> Expectation[Allocation]:
    """Return a matcher of one container, which observes the `value` of `what`. Its complaint gets the kind `kind`."""

    def findings(found: Allocation) -> list[Finding]:
        return [Finding(kind, text, found.snapshot.node)] if (text := complaint(found)) else []

    return Expectation(
        expected,
        findings,
        examined=lambda found: [found.title],
        observed=lambda found: [of_container(found, what, value(found), expected)],
    )
