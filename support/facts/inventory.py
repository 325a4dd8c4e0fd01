"""A table whose first column picks things of a node, such as its network interfaces, and whose others judge each."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from support.errors import BadInput, NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Remarks, Rows, judging, mismatch, node_with, of_each, parsing
from support.facts.scales import Numbers
from support.facts.sightings import seen
from support.facts.values import ANY, AT_LEAST, NOT_SET, Scale, Wanted, cell_for
from support.matchers.base import Expectation
from support.report.text import some_names
from support.step_data import Table

Thing = TypeVar("Thing")
COUNT = "count"


@dataclass(frozen=True)
class Inventory(Generic[Thing]):
    """An empty cell asks nothing. A row that picks nothing fails, unless its `count` allows 0."""

    noun: str  # The heading of the first column.
    pick: Callable[[NodeConfiguration, str], Sequence[Thing]]
    why_no_name: Callable[[str], str | None]
    properties: Mapping[str, tuple[Scale, Callable[[Thing], str | None]]]
    profiled: Callable[[NodeConfiguration], Mapping[str, Iterable[str]]]  # The columns to write, by the first cell.

    def fact(self, title: str, phrase: str) -> Fact:
        columns = Table(required=(self.noun,), optional=(COUNT, *self.properties))
        return Fact(title, phrase, columns, partial(self._matcher, phrase), self._rows)

    def _matcher(self, phrase: str, rows: Rows) -> Expectation[NodeConfiguration]:
        wanted = list(map(self._wanted, rows))
        complaints = of_each(wanted, lambda node, row: self._complaints(node, *row))
        return node_with(phrase, f"wrong-{self.noun}", (f"{self.noun} {name}" for name, _ in wanted), complaints)

    def _wanted(self, row: Mapping[str, str]) -> tuple[str, dict[str, Wanted]]:
        name, count = row[self.noun], row.get(COUNT) or ANY
        if why := self.why_no_name(name) if name else "it is empty":
            raise BadInput(f"the {self.noun} cannot be {name!r}: {why}")
        cells = {COUNT: Wanted.of({ANY: f"{AT_LEAST} 1", NOT_SET: "0"}.get(count, count), Numbers(), "the count")}
        for column, (scale, _) in self.properties.items():
            if cell := row.get(column):
                cells[column] = Wanted.of(cell, scale, f"the {column} of {name}")
        return name, cells

    def _complaints(self, node: NodeConfiguration, name: str, cells: dict[str, Wanted]) -> Remarks:
        def which(found: list[Thing]) -> str:
            return some_names(list(dict.fromkeys(map(str, found))), 4)

        def about(node: NodeConfiguration, column: str) -> Remarks:
            with parsing(node), judging(things, self.properties[column][1], cells[column]) as judged:
                yield from judged.observed(f"{column} of {what}", which)
                for value, found in judged.wrong.items():
                    yield mismatch(column, value, cells[column], f" for {self.noun} {which(found)}")

        what, things = f"{self.noun} {name}", self.pick(node, name)
        yield (count := seen(f"{COUNT} of {what}", str(len(things)), cells[COUNT]))
        if count.wrong:
            yield f"has {len(things)} of {what}, not {cells[COUNT]}" if things else f"has no {what}"
        yield from of_each([column for column in cells if column != COUNT], about)(node)

    def _rows(self, node: NodeConfiguration) -> Iterator[list[str]]:
        for name, columns in self.profiled(node).items():
            things = self.pick(node, name)
            cells = {COUNT: str(len(things)) if COUNT in columns else ""}
            for column, (scale, read) in self.properties.items():
                cells[column] = ""
                with suppress(NotRun), parsing(node):
                    cells[column] = cell_for(map(read, things), scale) if column in columns else ""
            yield [name, *cells.values()]
