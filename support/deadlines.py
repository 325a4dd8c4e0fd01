"""Every deadline of the suite, and the one way to wait for what no watch can report."""

import time
from collections.abc import Callable, Iterator
from enum import Enum
from typing import TypeVar

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

T = TypeVar("T")


class Wait(Enum):
    """What is awaited, and for how many seconds at a `timeout_scale` of 1."""

    CONTACT = ("first contact", 5)
    REQUEST = ("API requests", 30)
    API_OUTAGE = ("API outages", 60)
    EXEC = ("exec", 60)
    POD_START = ("pod starts", 180)
    DELETION = ("deletions", 180)
    KUBELET_RESTART = ("kubelet restarts", 150)
    RECONCILE = ("reconciling", 20)  # On top of two of the kubelet's own periods.
    REACTION = ("components reacting", 60)
    INSTALLED_SCAN = ("components reacting", 150)  # An installed updater may scan only once a minute.
    PROVISIONING = ("provisioning", 180)

    def __init__(self, activity: str, seconds: float) -> None:
        self.activity = activity
        self.seconds = seconds


def attempts(seconds: float, pause: float = 0.5) -> Iterator[bool]:
    """Yields until the time is up; True marks the last attempt."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield False
        time.sleep(pause)
    yield True


def eventually(read: Callable[[], T], matcher: Matcher[T], seconds: float) -> T:
    """Asserts on something that only polling shows, such as a cgroup file."""
    for _ in attempts(seconds):
        found = read()
        if matcher.matches(found):
            return found
    assert_that(found, matcher)
    return found
