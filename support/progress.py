"""Prints progress and errors to the terminal, bypassing behave's capture of output."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

READER_GONE = (errno.EPIPE, errno.EIO)  # A closed pipe; a terminal that has hung up.


_aside: list[bool] = []


@contextmanager
def on_stderr() -> Iterator[None]:
    """Send progress to standard error, for a command whose output is read by programs."""
    _aside.append(True)
    try:
        yield
    finally:
        _aside.pop()


def say(text: str) -> None:
    with suppress(OSError):  # A terminal or a pipe that has gone must not stop a clean-up.
        print(text, file=sys.__stderr__ if _aside else sys.__stdout__, flush=True)


def complain(text: str) -> None:
    with suppress(OSError):
        print(f"nodespec: {text}", file=sys.__stderr__, flush=True)


def outlive_readers() -> None:
    """Make stdout and stderr discard output, not raise, once their reader has gone, as `tee` has after Ctrl-C.

    The streams are changed in place, because behave's formatters already hold them.
    """
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        for name in {"write", "flush"} - vars(stream).keys():
            setattr(stream, name, _forgiving(getattr(stream, name), stream.fileno()))


def _forgiving(method: Callable[..., Any], descriptor: int) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return method(*arguments)
        except OSError as error:
            if error.errno not in READER_GONE:
                raise
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, descriptor)
        os.close(nowhere)
        return method(*arguments)

    return call
