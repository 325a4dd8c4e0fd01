"""The criteria against the nodes: what each scenario has shown of each node."""

from collections.abc import Iterator
from dataclasses import dataclass

from support.report.grouping import by_criterion, group_by, natural
from support.report.model import Report, Result
from support.report.text import NOT_APPLICABLE, WAIVED, outcome_word

NOT_JUDGED, UNDECIDED, ELSEWHERE = "not judged", "undecided", "ran elsewhere"
# What a cell can say, worst first.
_OPEN = ("failed", "error", NOT_JUDGED, "known fault", "not run", UNDECIDED)
STATES = (*_OPEN, WAIVED, NOT_APPLICABLE, ELSEWHERE, "passed")
COLUMNS_IN_A_TABLE = 12
MOST_COLUMNS = 48
FEWEST_IN_BULK = 25
LONGEST_HEADING = 24


@dataclass(frozen=True)
class Column:
    """One node, or in a large run all the nodes that fared alike."""

    nodes: list[str]
    cells: tuple[str, ...]  # One of STATES for each criterion.
    is_rest: bool = False  # Its nodes differ, and each cell has the worst of their states.

    @property
    def has_short_name(self) -> bool:
        return len(self.nodes) == 1 and len(self.nodes[0]) <= LONGEST_HEADING


@dataclass(frozen=True)
class Sheet:
    """The criteria, each as its results, and the columns."""

    criteria: list[list[Result]]
    columns: list[Column]
    bulk: Column | None = None  # The largest, if its many nodes need not be named: they are all other tested ones.

    @property
    def is_roomy(self) -> bool:
        """Whether each cell has room for its state in words."""
        return len(self.columns) <= 4

    @property
    def is_numbered(self) -> bool:
        """Whether some column cannot be headed by its node's name, so that a list has to name the nodes."""
        return not all(each.has_short_name or (self.is_roomy and not each.nodes[1:]) for each in self.columns)

    @property
    def tables(self) -> list[list[tuple[int, Column]]]:
        """The numbered columns, as many at a time as fit on paper."""
        numbered = list(enumerate(self.columns, start=1))
        return [numbered[start : start + COLUMNS_IN_A_TABLE] for start in range(0, len(numbered), COLUMNS_IN_A_TABLE)]

    @property
    def states(self) -> list[str]:
        used = {cell for column in self.columns for cell in column.cells}
        return [state for state in STATES if state in used]


def sheet_of(report: Report) -> Sheet:
    criteria = by_criterion(report)
    rows = [_row(results) for results in criteria]
    tested = {node.name for node in report.nodes}
    names = {*tested, *report.unjudged, *(node for row in rows for node in row if node)}
    by_node = {node: tuple(_cell(row, node, report) for row in rows) for node in sorted(names or [""], key=natural)}
    if len(by_node) <= COLUMNS_IN_A_TABLE:
        return Sheet(criteria, [Column([node], cells) for node, cells in by_node.items()])
    columns = [Column(nodes, cells) for cells, nodes in group_by(by_node, by_node.__getitem__).items()]
    columns.sort(key=lambda each: (min(map(STATES.index, each.cells), default=0), -len(each.nodes)))
    largest = max(columns, key=lambda each: len(each.nodes))
    if columns[MOST_COLUMNS:]:
        others = [each for each in columns if each is not largest]
        columns = [*others[: MOST_COLUMNS - 2], _rest(others[MOST_COLUMNS - 2 :]), largest]
    is_bulk = len(largest.nodes) >= FEWEST_IN_BULK and tested.issuperset(largest.nodes)
    return Sheet(criteria, columns, largest if is_bulk else None)


def _rest(columns: list[Column]) -> Column:
    worst = tuple(min(cells, key=STATES.index) for cells in zip(*(each.cells for each in columns), strict=True))
    return Column(sorted((node for each in columns for node in each.nodes), key=natural), worst, is_rest=True)


def _cell(row: dict[str, str], node: str, report: Report) -> str:
    if node in row:
        return row[node]
    if row.get("", "passed") != "passed":  # A result without a node is about all, but passes none.
        return row[""]
    return NOT_JUDGED if node in report.unjudged else ELSEWHERE


def _row(results: list[Result]) -> dict[str, str]:
    """Return the state of each node. A result that has no node is under ""."""
    row: dict[str, str] = {}
    for node, state in (each for result in results for each in _states(result).items()):
        row[node] = min(state, row.get(node, state), key=STATES.index)
    return row


def _states(result: Result) -> dict[str, str]:
    """A scenario ends for all of its nodes when it fails on one, so the others have not passed unless it says so."""
    word = outcome_word(result)
    if result.outcome == "passed":
        states = dict.fromkeys(result.ran_on, NOT_APPLICABLE if result.passed_on else word)
    else:
        states = dict.fromkeys(result.ran_on, UNDECIDED)
    states |= dict.fromkeys(result.passed_on, "passed") | dict.fromkeys(result.unjudged, NOT_JUDGED)
    return states | dict.fromkeys(_named(result), word)


def _named(result: Result) -> Iterator[str]:
    """Yield the nodes that the outcome is about."""
    if not result.ran_on:
        yield result.node or ""
    elif result.outcome != "passed":
        yield from result.offenders
