"""What became of a pod."""

from collections.abc import Callable

from support.cluster.kinds import Object
from support.cluster.pods import describe, is_running, statuses_of
from support.matchers.base import Expectation


def pod_that(expected: str, holds: Callable[[Object], bool]) -> Expectation[Object]:
    return Expectation(f"a pod that {expected}", lambda pod: [] if holds(pod) else [describe(pod)])


def runs() -> Expectation[Object]:
    return pod_that("runs", is_running)


def has_succeeded() -> Expectation[Object]:
    return pod_that("has succeeded", lambda pod: pod["status"].get("phase") == "Succeeded")


def was_rejected(reason: str) -> Expectation[Object]:
    return pod_that(
        f"the kubelet has rejected with {reason}",
        lambda pod: (pod["status"].get("phase"), pod["status"].get("reason")) == ("Failed", reason),
    )


def container_ids(pod: Object) -> dict[str, str | None]:
    return {name: status.get("containerID") for name, status in statuses_of(pod).items()}


def is_undisturbed_since(before: Object) -> Expectation[Object]:
    return pod_that(
        "still runs in the same containers",
        lambda pod: is_running(pod) and container_ids(pod) == container_ids(before),
    )
