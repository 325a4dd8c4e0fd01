"""Pods with resources of their own."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cpu.amounts import Amount
from support.subjects.cpu_manager.pod_level import NO_POD_LEVEL_MANAGERS, POD_LEVEL, run_with
from support.vocabulary import Context, Need, precondition, step, then
from support.workloads.containers import QOS_CLASSES, Workloads
from support.workloads.matchers import has_qos_class
from support.workloads.request import PodRequest

precondition("a kubelet without pod-level resource managers", [NO_POD_LEVEL_MANAGERS])


def room_for(cpu: Amount, **_: object) -> list[Need]:
    return [POD_LEVEL, PodRequest.of("guaranteed", cpu)]


@step("a pod runs with pod-level resources of {cpu:Amount} and {memory:Size}", needs=room_for)
@step(
    "a pod runs with pod-level resources of {cpu:Amount} and {memory:Size}, and a container with {own:Amount}",
    needs=room_for,
)
def pod_level(context: Context, cpu: Amount, memory: int, own: Amount | None = None) -> None:
    run_with(Workloads.of(context), PodRequest.of("guaranteed", own), cpu, memory)


@step("a pod runs with empty pod-level resources, and a container with {cpu:Amount}", needs=room_for)
def empty_pod_level(context: Context, cpu: Amount) -> None:
    run_with(Workloads.of(context), PodRequest.of("guaranteed", cpu))


@then("the pod is {qos:Qos}")
def has_class(context: Context, qos: str) -> None:
    assert_that(Workloads.of(context).newest.pod, has_qos_class(QOS_CLASSES[qos]))
