"""Every deadline of the suite, and the polling loop for what cannot be watched."""

import time
from collections.abc import Callable, Iterator
from enum import Enum
from typing import TypeVar

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

T = TypeVar("T")


class Wait(Enum):
    """A kind of wait: the activity that its time counts under, and its deadline in seconds at `timeout_scale` 1."""

    CONTACT = ("first contact", 5)
    REQUEST = ("API requests", 30)
    API_OUTAGE = ("API outages", 60)
    EXEC = ("exec", 60)
    POD_START = ("pod starts", 180)
    SETTLING = ("workloads settling", 20)  # How long a user's pod must stay Ready.
    COMPLETION = ("workloads running", 1800)  # Of a workload that states no time of its own.
    DELETION = ("deletions", 180)
    KUBELET_RESTART = ("kubelet restarts", 150)
    REBOOT = ("reboots", 1200)
    RESIZE = ("components reacting", 120)  # Before 1.34 a deferred resize waits for the kubelet's next sync.
    RECONCILE = ("reconciling", 20)  # Added to two of the kubelet's reconcile periods.
    REACTION = ("components reacting", 60)
    INSTALLED_SCAN = ("components reacting", 150)  # An installed updater may scan only once a minute.
    PROVISIONING = ("provisioning", 180)

    def __init__(self, activity: str, seconds: float) -> None:
        self.activity = activity
        self.seconds = seconds


def attempts(seconds: float, pause: float = 0.5) -> Iterator[bool]:
    """Yield once for each attempt, with pauses, until the time is up. Only the last attempt yields True."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield False
        time.sleep(pause)
    yield True


def eventually(read: Callable[[], T], matcher: Matcher[T], seconds: float) -> T:
    """Call `read` until its result matches and return it, or fail after `seconds`.

    Use it for what only polling shows, such as a cgroup file.
    """
    for _ in attempts(seconds):
        found = read()
        if matcher.matches(found):
            return found
    assert_that(found, matcher)
    return found
