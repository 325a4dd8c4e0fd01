"""Matchers for the readiness of a user's pod."""

from collections.abc import Iterator

from support.kube import readiness
from support.kube.kinds import Object, statuses_of
from support.matchers.base import Expectation, Finding
from support.workloads.matchers import about_pod, wrong_state


def is_ready(warnings: str = "") -> Expectation[Object]:
    """Match a pod whose containers are Ready. `warnings` are its events, which say why a probe or a mount fails."""

    def complaints(pod: Object) -> Iterator[Finding]:
        if not readiness.is_ready(pod):
            yield wrong_state(pod, *_lapses(pod), warnings)

    return about_pod("is Ready", complaints)


def has_stayed_ready(before: Object) -> Expectation[Object]:
    """Match a pod that has been Ready ever since it was `before`, in the same containers."""

    def complaints(pod: Object) -> Iterator[Finding]:
        if not readiness.is_ready(pod) or restarted_since(before, pod):
            yield wrong_state(pod, *_lapses(pod))
        elif (since := readiness.ready_since(pod)) not in (None, readiness.ready_since(before)):
            yield wrong_state(pod, f"it was not Ready for a while, until {since}")

    return about_pod("stays Ready", complaints)


def restarted_since(before: Object, pod: Object) -> bool:
    then, now = ([each.get("containerID") for each in readiness.lasting_statuses(it).values()] for it in (before, pod))
    return then != now


def _lapses(pod: Object) -> Iterator[str]:
    """Yield what `describe` leaves out: containers that run and are not Ready, and how restarted ones had ended."""
    unready = readiness.unready_in(pod)
    for name, status in statuses_of(pod).items():
        if name in unready and "running" in status["state"]:
            yield f"container {name} is not Ready"
        if end := status.get("lastState", {}).get("terminated"):
            yield f"container {name} has exited before, with exit code {end['exitCode']} ({end.get('reason')})"


def has_completed(seconds: int, is_over: bool) -> Expectation[Object]:
    """Match a pod whose containers have all exited by themselves, with whatever code."""

    def complaints(pod: Object) -> Iterator[Finding]:
        statuses = pod["status"].get("containerStatuses", [])
        has_exited = statuses and all("terminated" in each["state"] for each in statuses)
        if not is_over:
            yield wrong_state(pod, f"it has not ended after {seconds} s")
        elif not has_exited or pod["status"].get("reason"):
            yield wrong_state(pod, *_lapses(pod))

    return about_pod("runs to completion", complaints)


def has_lasted(seconds: int, so_far: float) -> Expectation[Object]:
    def complaints(pod: Object) -> Iterator[Finding]:
        if readiness.has_finished(pod):
            yield wrong_state(pod, f"it ended after {so_far:.0f} s")

    return about_pod(f"runs for {seconds} s", complaints)
