"""Pods that ask for CPUs, and what is done to them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cluster.pods import settled
from support.engine.needs import KubeletRestart, Permission
from support.subjects.cpu_manager.ephemeral import ADD_EPHEMERAL, add_ephemeral_container
from support.vocabulary import Context, step, then, when
from support.workloads import disturbances
from support.workloads.containers import Workloads
from support.workloads.matchers import is_undisturbed_since, was_rejected
from support.workloads.pod_table import CONTAINERS, pod_in
from support.workloads.request import RUNS_ONCE, PodRequest
from support.workloads.scheduled import Scheduled


def pod_step(phrase: str, request: Callable[..., PodRequest]) -> None:
    """Define a step that creates the pod which `request` builds from its arguments.

    The step declares the request as its need, so that the planner finds a node with the capacity.
    """

    @step(phrase, needs=lambda **words: [request(**words)])
    def submit(context: Context, **words: Any) -> None:
        Workloads.of(context).submit(request(**words))


pod_step("a best-effort pod runs", partial(PodRequest.of, "best-effort", None))
pod_step("a {qos:Qos} pod runs with {amount:Amount}", PodRequest.of)
pod_step("a {qos:Qos} pod asks for {amount:Amount}", partial(PodRequest.of, must_run=False))


@step("a {qos:Qos} pod runs with these containers:", needs=lambda qos, table: [pod_in(qos, table)], table=CONTAINERS)
def pod_by_table(context: Context, qos: str) -> None:
    Workloads.of(context).submit(pod_in(qos, context.table))


def that_may_not_run(qos: str, table: Any) -> list[PodRequest]:
    return [pod_in(qos, table, must_run=False)]


@step("a {qos:Qos} pod asks for these containers:", needs=that_may_not_run, table=CONTAINERS)
def pod_by_table_that_may_be_rejected(context: Context, qos: str) -> None:
    Workloads.of(context).submit(pod_in(qos, context.table, must_run=False))


@step("a {qos:Qos} pod is left to the scheduler with these containers:", needs=that_may_not_run, table=CONTAINERS)
def scheduled_pod(context: Context, qos: str) -> None:
    Scheduled.of(context).submit(pod_in(qos, context.table, must_run=False))


@then("the scheduler finds too little for it")
def finds_too_little(context: Context) -> None:
    Scheduled.of(context).expect_too_little()


@then("that pod runs")
def scheduled_pod_runs(context: Context) -> None:
    Scheduled.of(context).expect_running()


@step("the pod gets an ephemeral container", needs=[Permission(ADD_EPHEMERAL)])
def add_ephemeral(context: Context) -> None:
    add_ephemeral_container(Workloads.of(context))


@when("the {qos:Qos} pod is deleted")
def delete_pod(context: Context, qos: str) -> None:
    Workloads.of(context).delete(qos)


@when("the newest pod is deleted")
def delete_newest(context: Context) -> None:
    workloads = Workloads.of(context)
    workloads.delete_these([workloads.newest])


@when("the pod of {who:Who} is deleted")
def delete_pod_of(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    workloads.delete_these(list({id(each.workload): each.workload for each in workloads.containers(who)}.values()))


@when("the kubelet restarts", needs=[KubeletRestart()])
def restart_kubelet(context: Context) -> None:
    disturbances.restart_kubelet(Workloads.of(context))


@when("the container's process exits and the kubelet starts it again")
def end_process(context: Context) -> None:
    disturbances.end_process(Workloads.of(context))


@when("the pod finishes and is not deleted", needs=[RUNS_ONCE])
def finish(context: Context) -> None:
    disturbances.finish(Workloads.of(context))


@when("each container takes all the CPU time that it can get")
def load(context: Context) -> None:
    disturbances.load(Workloads.of(context))


@then('the kubelet rejects the pod with "{reason:w}"')
def is_rejected(context: Context, reason: str) -> None:
    workloads = Workloads.of(context)
    assert_that(workloads.newest.pod, was_rejected(reason))
    workloads.all.pop()


@then("the pod still runs in the same container")
def is_undisturbed(context: Context) -> None:
    before = Workloads.of(context).newest.pod
    assert_that(settled(context.world.cluster, before), is_undisturbed_since(before))
