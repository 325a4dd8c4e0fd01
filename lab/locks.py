"""File locks. The kernel frees them when their holders die, so none is ever stale."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from lab.progress import say


@contextmanager
def holding(path: Path) -> Iterator[int]:
    """Hold the lock. A process that inherits the yielded descriptor keeps it held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if is_held(path):
        say(f"waiting for the process that holds {path}")
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


def share(path: Path) -> TextIO:
    """Take a lock that others may share. It is held until the file is closed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a")
    fcntl.flock(file, fcntl.LOCK_SH)
    return file


@contextmanager
def if_free(path: Path) -> Iterator[bool]:
    """Hold the lock if nobody holds or shares it, and yield whether that was so."""
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


def is_held(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    return False
