"""A fact: something that a table can state of a node, with how to check it and how to write it down."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from support.errors import BadInput, NotCaptured
from support.facts.configuration import NodeConfiguration
from support.facts.values import NOT_SET, Wanted
from support.matchers.base import Expectation, Finding
from support.step_data import Table
from support.userfile import suggestion

Rows = Iterable[Mapping[str, str]]


@dataclass(frozen=True)
class Fact:
    """One table that can follow `every given node has`."""

    title: str  # Of its scenario in a profile.
    phrase: str
    columns: Table
    matcher: Callable[[Rows], Expectation[NodeConfiguration]]  # Raises BadInput for a mistake in the rows.
    rows_of: Callable[[NodeConfiguration], Iterable[Sequence[str]]]  # Those that this node, and any like it, passes.


def node_with(
    what: str, kind: str, items: Iterable[str], complaints: Callable[[NodeConfiguration], Iterable[str]]
) -> Expectation[NodeConfiguration]:
    """Return a matcher that names each of these items as examined. A complaint reads on from the node's name.

    What a bundle lacks keeps the node from passing, and not from failing.
    """
    names = list(items)

    def findings(node: NodeConfiguration) -> Iterator[Finding]:
        count = 0
        try:
            for each in complaints(node):
                count += 1
                yield Finding(kind, f"{node.name} {each}", node.name)
        except NotCaptured:
            if not count:
                raise

    return Expectation(
        f"a node with {what}", findings, examined=lambda node: [f"{name} on {node.name}" for name in names]
    )


def of_each(
    keys: Iterable[str], complaints: Callable[[NodeConfiguration, str], Iterable[str]]
) -> Callable[[NodeConfiguration], Iterator[str]]:
    """Return the complaints about all rows of a table. One that a bundle cannot tell does not hide the later ones."""

    def of_all(node: NodeConfiguration) -> Iterator[str]:
        lacking = []
        for key in keys:
            try:
                yield from complaints(node, key)
            except NotCaptured as lack:
                lacking.append(lack.what)
        if lacking:
            raise NotCaptured(", ".join(dict.fromkeys(lacking)))

    return of_all


def has_values(
    what: str, of: Callable[[NodeConfiguration], Mapping[str, str]], wanted: Mapping[str, Wanted]
) -> Expectation[NodeConfiguration]:
    """Match a node whose labels, versions or the like have these values. `what` names one of them."""

    def complaints(node: NodeConfiguration, key: str) -> Iterator[str]:
        if not (value := wanted[key]).allows(found := of(node).get(key)):
            instead = "" if value.form == NOT_SET else f", not {value}"
            yield f"lacks the {what} {key}" if found is None else f"has the {what} {key}={found}{instead}"

    return node_with(f"these {what}s", f"wrong-{what}", wanted, of_each(wanted, complaints))


def pairs_in(rows: Rows, columns: Table, known: Collection[str] | None = None) -> dict[str, str]:
    """Return the second column by the first. Raises BadInput for a key that is empty, repeated or not `known`."""
    first, second = columns.required
    found: dict[str, str] = {}
    for row in rows:
        key = row[first]
        if not key or key in found:
            raise BadInput(f"the {first} {key} is given twice" if key else f"a row has no {first}")
        if known is not None and key not in known:
            raise BadInput(f"there is no {first} {key!r}{suggestion(key, known) or '; there are ' + ', '.join(known)}")
        found[key] = row[second]
    return found
