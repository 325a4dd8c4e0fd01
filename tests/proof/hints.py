"""What a test tells the tracer. Outside `make proof` these do nothing."""

import threading
from contextlib import contextmanager

tracer = None
paused = set()


def note_lab(options):
    if tracer:
        tracer.write("lab", " ".join(options))


@contextmanager
def unrecorded():
    """What this thread reads meanwhile is no dependency."""
    paused.add(threading.get_ident())
    try:
        yield
    finally:
        paused.discard(threading.get_ident())
