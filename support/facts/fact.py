"""A fact: something that a table can state of a node, with how to check it and how to write it down."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from support.errors import BadInput, NotCaptured, NotRun, SuiteError
from support.facts.configuration import NodeConfiguration
from support.facts.sightings import seen, seen_of_each
from support.facts.values import NOT_SET, Wanted
from support.findings import Observed
from support.matchers.base import Expectation, Finding
from support.report.text import some_names
from support.step_data import Table
from support.userfile import suggestion

Rows = Iterable[Mapping[str, str]]
Key = TypeVar("Key")
Result = TypeVar("Result")
Remarks = Iterator[str | Observed]  # Complaints about a node, and the values that it has.


@dataclass(frozen=True)
class Fact:
    """One table that can follow `every given node has`."""

    title: str  # Of its scenario in a profile.
    phrase: str
    columns: Table
    matcher: Callable[[Rows], Expectation[NodeConfiguration]]  # Raises BadInput for a mistake in the rows.
    rows_of: Callable[[NodeConfiguration], Iterable[Sequence[str]]]  # Those that this node, and any like it, passes.

    def cells(self, row: Sequence[str]) -> dict[str, str]:
        """Return a row that has each column, by heading."""
        return dict(zip((*self.columns.required, *self.columns.optional), row, strict=True))


def node_with(
    what: str, kind: str, items: Iterable[str], complaints: Callable[[NodeConfiguration], Remarks]
) -> Expectation[NodeConfiguration]:
    """Return a matcher that names each of these items as examined. A complaint reads on from the node's name.

    What cannot be known keeps the node from passing, and not from failing.
    """
    names = list(items)

    def findings(node: NodeConfiguration) -> Iterator[Finding | Observed]:
        count = 0
        try:
            for each in complaints(node):
                if isinstance(each, Observed):
                    yield replace(each, node=node.name)
                else:
                    count += 1
                    yield Finding(kind, f"{node.name} {each}", node.name)
        except NotRun:
            if not count:
                raise

    return Expectation(
        f"a node with {what}", findings, examined=lambda node: [f"{name} on {node.name}" for name in names]
    )


def all_of(lacks: Sequence[NotRun]) -> NotRun:
    """Return one reason that stands for these."""
    lacking = [each.what for each in lacks if isinstance(each, NotCaptured)]
    return NotCaptured(some_names(list(dict.fromkeys(lacking)), 4)) if len(lacking) == len(lacks) else lacks[0]


def of_each(
    keys: Iterable[Key], results: Callable[[NodeConfiguration, Key], Iterable[Result]]
) -> Callable[[NodeConfiguration], Iterator[Result]]:
    """Return the complaints or rows for all keys of a table. One that cannot be told does not hide the later ones."""

    def of_all(node: NodeConfiguration) -> Iterator[Result]:
        lacks = []
        for key in keys:
            try:
                yield from results(node, key)
            except NotRun as lack:
                lacks.append(lack)
        if lacks:
            raise all_of(lacks)

    return of_all


@dataclass
class JudgedThings(Generic[Key]):
    """The things that one row is about, by their values."""

    wanted: Wanted
    by_value: dict[str | None, list[Key]] = field(default_factory=dict)
    wrong: dict[str | None, list[Key]] = field(default_factory=dict)

    def observed(self, name: str, which: Callable[[list[Key]], str]) -> list[Observed]:
        return [seen_of_each(name, self.by_value, self.wanted, which)] if self.by_value else []


@contextmanager
def judging(
    things: Iterable[Key], value_of: Callable[[Key], str | None], wanted: Wanted
) -> Iterator[JudgedThings[Key]]:
    """Yield the things by their values. Afterwards, raise NotRun if some value is not known."""
    judged, lacks = JudgedThings[Key](wanted), []
    for thing in things:
        try:
            if not wanted.allows(value := value_of(thing)):
                judged.wrong.setdefault(value, []).append(thing)
            judged.by_value.setdefault(value, []).append(thing)
        except NotRun as lack:
            lacks.append(lack)
    yield judged
    if lacks:
        raise lacks[0]


@contextmanager
def parsing(node: NodeConfiguration) -> Iterator[None]:
    """Turn what a parser raises at a malformed mask, list or number into an error of the node."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise SuiteError(f"{node.name} has a setting that cannot be understood: {str(error)[:200]}") from None


def mismatch(name: str, value: str | None, wanted: Wanted, where: str = "") -> str:
    """Return the complaint about a value: `has governor powersave on CPU 2, not performance`."""
    return f"has {name} {NOT_SET if value is None else value}{where}, not {wanted}"


def has_values(
    what: str, of: Callable[[NodeConfiguration], Mapping[str, str]], wanted: Mapping[str, Wanted], title: str = "{}"
) -> Expectation[NodeConfiguration]:
    """Match a node whose labels, versions or the like have these values. `what` names one of them.

    `title` makes a key the name of its value in the report.
    """

    def complaints(node: NodeConfiguration, key: str) -> Remarks:
        yield (observed := seen(title.format(key), found := of(node).get(key), value := wanted[key]))
        if observed.wrong:
            instead = "" if value.form == NOT_SET else f", not {value}"
            yield f"lacks the {what} {key}" if found is None else f"has the {what} {key}={found}{instead}"

    return node_with(f"these {what}s", f"wrong-{what}", wanted, of_each(wanted, complaints))


def require_known(key: str, known: Collection[str], what: str) -> None:
    if key not in known:
        raise BadInput(f"there is no {what} {key!r}{suggestion(key, known) or '; there are ' + ', '.join(known)}")


def pairs_in(rows: Rows, columns: Table, known: Collection[str] | None = None) -> dict[str, str]:
    """Return the second column by the first. Raises BadInput for a key that is empty, repeated or not `known`."""
    first, second = columns.required
    found: dict[str, str] = {}
    for row in rows:
        key = row[first]
        if not key or key in found:
            raise BadInput(f"the {first} {key} is given twice" if key else f"a row has no {first}")
        if known is not None:
            require_known(key, known, first)
        found[key] = row[second]
    return found
