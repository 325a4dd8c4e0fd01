"""Matchers for the state of a pod."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from support.cluster.pods import describe, has_ended, is_ending, is_running
from support.cpu.cpulist import counted
from support.findings import Observed
from support.kube.kinds import Object, name_of, statuses_of
from support.matchers.base import Expectation, Finding


def about_pod(expected: str, complaints: Callable[[Object], Iterable[Finding]]) -> Expectation[Object]:
    return Expectation(f"a pod that {expected}", complaints, examined=lambda pod: [f"pod {name_of(pod)}"])


def wrong_state(pod: Object, *details: str) -> Finding:
    rejected = pod["status"].get("phase") == "Failed" and "reason" in pod["status"]
    text = "; ".join(filter(None, [describe(pod), *details]))
    return Finding("pod-rejected" if rejected else "pod-state", text, pod["spec"].get("nodeName"))


def pod_that(expected: str, holds: Callable[[Object], bool]) -> Expectation[Object]:
    def state(pod: Object) -> list[Observed]:
        restarts = sum(each.get("restartCount", 0) for each in statuses_of(pod).values())
        words = [pod["status"].get("phase"), pod["status"].get("reason")]
        value = ", ".join([*filter(None, words), *[counted(restarts, "restart")] * bool(restarts)])
        return [Observed("state of the pod", value, f"a pod that {expected}", pod["spec"].get("nodeName"))]

    return replace(about_pod(expected, lambda pod: [] if holds(pod) else [wrong_state(pod)]), observed=state)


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


def _refused_by(manager: str, reason: str, message: str) -> Expectation[Object]:
    """Match a pod that was rejected with this reason, or with the general one and a message that has this pattern."""

    def holds(pod: Object) -> bool:
        status = pod["status"]
        told = status.get("reason") == "UnexpectedAdmissionError" and re.search(message, status.get("message", ""))
        return status.get("phase") == "Failed" and bool(told or status.get("reason") == reason)

    return pod_that(f"the {manager} manager has rejected", holds)


def was_refused_its_cpus() -> Expectation[Object]:
    """Match a pod that the CPU manager has rejected. Only full-pcpus-only has a reason of its own."""
    return _refused_by("CPU", "SMTAlignmentError", "(?i)cpu")


def was_refused_its_memory() -> Expectation[Object]:
    """Match a pod that the memory manager has rejected, or the topology manager on its hints."""
    return _refused_by("memory", "TopologyAffinityError", r"\[memorymanager]")


def container_ids(pod: Object) -> dict[str, str | None]:
    return {name: status.get("containerID") for name, status in statuses_of(pod).items()}


def is_undisturbed_since(before: Object) -> Expectation[Object]:
    return pod_that(
        "still runs in the same containers",
        lambda pod: is_running(pod) and container_ids(pod) == container_ids(before),
    )


def kubelet_that(expected: str, node: str) -> Expectation[str]:
    """Match an empty complaint of the node's about its kubelet."""
    return Expectation(
        f"a kubelet that {expected}",
        lambda complaint: [Finding("kubelet-exits", complaint, node)] if complaint else [],
        examined=lambda _: [f"the kubelet of {node}"],
    )


def has_qos_class(wanted: str) -> Expectation[Object]:
    def complaints(pod: Object) -> list[Finding]:
        found = pod["status"]["qosClass"]
        return [] if found == wanted else [Finding("wrong-qos", f"pod {name_of(pod)} is {found}")]

    def value(pod: Object) -> list[Observed]:
        return [
            Observed("QoS class of the pod", pod["status"]["qosClass"], wanted, pod.get("spec", {}).get("nodeName"))
        ]

    return replace(about_pod(f"is {wanted}", complaints), observed=value)
