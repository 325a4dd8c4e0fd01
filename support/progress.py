"""Lines for the person at the terminal, past behave's capture of standard output."""

import sys
from contextlib import suppress


def say(text: str) -> None:
    with suppress(OSError):  # A terminal or a pipe that has gone must not stop a clean-up.
        print(text, file=sys.__stdout__, flush=True)


def complain(text: str) -> None:
    print(f"nodespec: {text}", file=sys.__stderr__, flush=True)
