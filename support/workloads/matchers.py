"""Matchers for the state of a pod."""

from collections.abc import Callable

from support.cluster.pods import describe, has_ended, is_ending, is_running, statuses_of
from support.kube.kinds import Object, name_of
from support.matchers.base import Expectation, Finding


def pod_that(expected: str, holds: Callable[[Object], bool]) -> Expectation[Object]:
    def complaints(pod: Object) -> list[Finding]:
        rejected = pod["status"].get("phase") == "Failed" and "reason" in pod["status"]
        kind = "pod-rejected" if rejected else "pod-state"
        return [] if holds(pod) else [Finding(kind, describe(pod), pod["spec"].get("nodeName"))]

    return Expectation(f"a pod that {expected}", complaints, examined=lambda pod: [f"pod {name_of(pod)}"])


def runs() -> Expectation[Object]:
    return pod_that("runs", is_running)


def lives() -> Expectation[Object]:
    return pod_that("has not ended", lambda pod: not (has_ended(pod) or is_ending(pod)))


def has_succeeded() -> Expectation[Object]:
    return pod_that("has succeeded", lambda pod: pod["status"].get("phase") == "Succeeded")


def was_rejected(reason: str) -> Expectation[Object]:
    return pod_that(
        f"the kubelet has rejected with {reason}",
        lambda pod: (pod["status"].get("phase"), pod["status"].get("reason")) == ("Failed", reason),
    )


def was_refused_its_cpus() -> Expectation[Object]:
    """Match a pod that the CPU manager has rejected.

    Only full-pcpus-only has a reason of its own, SMTAlignmentError. Other rejections are recognised by their message.
    """

    def holds(pod: Object) -> bool:
        status = pod["status"]
        by_cpu_manager = (
            status.get("reason") == "UnexpectedAdmissionError" and "cpu" in status.get("message", "").lower()
        )
        return status.get("phase") == "Failed" and (by_cpu_manager or status.get("reason") == "SMTAlignmentError")

    return pod_that("the CPU manager has rejected", holds)


def container_ids(pod: Object) -> dict[str, str | None]:
    return {name: status.get("containerID") for name, status in statuses_of(pod).items()}


def is_undisturbed_since(before: Object) -> Expectation[Object]:
    return pod_that(
        "still runs in the same containers",
        lambda pod: is_running(pod) and container_ids(pod) == container_ids(before),
    )


def came_back(node: str) -> Expectation[str]:
    """Match an empty complaint of the node's about its kubelet."""
    return Expectation(
        "a kubelet that starts again",
        lambda complaint: [Finding("kubelet-exits", complaint, node)] if complaint else [],
        examined=lambda _: [f"the kubelet of {node}"],
    )


def has_qos_class(wanted: str) -> Expectation[Object]:
    def complaints(pod: Object) -> list[Finding]:
        found = pod["status"]["qosClass"]
        return [] if found == wanted else [Finding("wrong-qos", f"pod {name_of(pod)} is {found}")]

    return Expectation(f"a pod that is {wanted}", complaints, examined=lambda pod: [f"pod {name_of(pod)}"])
