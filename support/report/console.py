"""Prints lines to standard output, without interpreting markup or control characters in them."""

from collections.abc import Sequence
from textwrap import indent

from rich.console import Console
from rich.text import Text

from support.report.text import printable


def say(text: str = "", style: str = "", depth: int = 0) -> None:
    """Print without markup or wrapping, in colour only on a terminal."""
    console = Console(soft_wrap=True)
    encodable = printable(text).encode(console.encoding, "backslashreplace").decode(console.encoding)
    console.print(Text(indent(encodable, "  " * depth), style=style))


def heading(text: str, colour: str = "") -> None:
    say()
    say(text, f"bold {colour}")


def section(title: str, lines: Sequence[str], colour: str = "") -> None:
    """Print the lines under a heading, or nothing if there are none."""
    if lines:
        heading(title, colour)
    for line in lines:
        say(line, depth=1)
