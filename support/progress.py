"""Lines for the person at the terminal, past behave's capture of standard output."""

import sys


def say(text: str) -> None:
    print(text, file=sys.__stdout__, flush=True)


def complain(text: str) -> None:
    print(f"nodespec: {text}", file=sys.__stderr__, flush=True)
