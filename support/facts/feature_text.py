"""Writes facts as the text of a feature."""

from collections.abc import Iterable, Sequence

from support.facts.fact import Fact
from support.report.text import printable


def scenario(tag: str, fact: Fact, rows: Sequence[Sequence[str]], notes: Iterable[str] = ()) -> str:
    """Return a scenario with the fact's table, less the optional columns that are empty, and notes below it."""
    heading = (*fact.columns.required, *fact.columns.optional)
    columns = [
        [printable(cell).replace("|", "\\|") for cell in column]
        for column in zip(heading, *rows, strict=True)
        if column[0] in fact.columns.required or any(column[1:])
    ]
    padded = ([cell.ljust(max(map(len, column))) for cell in column] for column in columns)
    table = "".join(f"      | {' | '.join(line)} |\n" for line in zip(*padded, strict=True))
    step = f"    Then every given node has {fact.phrase}:\n"
    return f"\n  @{tag}\n  Scenario: {fact.title}\n{step}{table}{comments(notes, '    ')}"


def comments(notes: Iterable[str], indent: str = "  ") -> str:
    return "".join(f"{indent}# {printable(' '.join(note.split()))}\n" for note in notes)
