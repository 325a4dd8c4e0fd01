"""Matchers for the readiness of a user's pod."""

from collections.abc import Iterator

from support.cluster.pods import describe, statuses_of
from support.kube import readiness
from support.kube.kinds import Object, name_of
from support.matchers.base import Expectation, Finding


def is_ready(warnings: str = "") -> Expectation[Object]:
    """Match a pod whose containers are Ready. `warnings` are its events, which say why a probe or a mount fails."""

    def complaints(pod: Object) -> Iterator[Finding]:
        if not readiness.is_ready(pod):
            yield _finding(pod, *_lapses(pod), warnings)

    return Expectation("a pod that is Ready", complaints, examined=_named)


def has_stayed_ready(before: Object) -> Expectation[Object]:
    """Match a pod that has been Ready ever since it was `before`, in the same containers."""

    def complaints(pod: Object) -> Iterator[Finding]:
        if not readiness.is_ready(pod) or restarted_since(before, pod):
            yield _finding(pod, *_lapses(pod))
        elif (since := readiness.ready_since(pod)) not in (None, readiness.ready_since(before)):
            yield _finding(pod, f"it was not Ready for a while, until {since}")

    return Expectation("a pod that stays Ready", complaints, examined=_named)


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


def _finding(pod: Object, *details: str) -> Finding:
    rejected = pod["status"].get("phase") == "Failed" and "reason" in pod["status"]
    text = "; ".join(filter(None, [describe(pod), *details]))
    return Finding("pod-rejected" if rejected else "pod-state", text, pod["spec"].get("nodeName"))


def _named(pod: Object) -> list[str]:
    return [f"pod {name_of(pod)}"]
