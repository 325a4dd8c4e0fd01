"""Your own manifests and running pods, and what their containers have to themselves."""

from pathlib import Path

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.checks.base import Check
from support.checks.host_threads import NO_HOST_THREAD
from support.checks.interrupts import NO_INTERRUPT
from support.checks.one_numa_node import ON_ONE_NUMA_NODE
from support.checks.sandboxes import NO_OTHER_SANDBOX
from support.checks.siblings import NO_SHARED_CORE
from support.matchers import cpus
from support.node.reading import Reading
from support.subjects.audit.assertion import assert_of_containers
from support.subjects.pools.running_pods import RunningPods, needs_of_running_pods
from support.vocabulary import Context, given, step, then
from support.workloads.containers import Container, Workloads
from support.workloads.manifest.needs import needs_of_manifest
from support.workloads.manifest.running import run_manifest


@step('the workload in "{file}" runs', needs=lambda file, feature_folder: needs_of_manifest(feature_folder / file))
def workload_runs(context: Context, file: str) -> None:
    replicas_run(context, 1, file)


@step(
    '{count:d} replicas of the workload in "{file}" run',
    needs=lambda count, file, feature_folder: needs_of_manifest(feature_folder / file, count),
)
def replicas_run(context: Context, count: int, file: str) -> None:
    run_manifest(context.world, Path(context.feature.filename).parent / file, count)


@given('the pods that already run with "{selector}" in "{namespace}"', needs=needs_of_running_pods)
def running_pods(context: Context, selector: str, namespace: str) -> None:
    RunningPods(selector, namespace).pick(context.world)


def pinned(context: Context, who: str) -> list[Container]:
    """Return the containers that the phrase names, or else those named last, and assert that they are pinned."""
    workloads = Workloads.of(context)
    containers = workloads.containers(who or workloads.last_named)
    for container in containers:
        assert_that(workloads.allocation(container), cpus.is_pinned())
    return containers


def audit(context: Context, who: str, check: Check[Reading]) -> None:
    assert_of_containers(context.world, check, frozenset(each.name for each in pinned(context, who)))


@then("{who:Who} has its CPUs, memory, huge pages and devices on one NUMA node")
@then("its CPUs, memory, huge pages and devices are on one NUMA node")
@then("their CPUs, memory, huge pages and devices are each on one NUMA node")
def is_on_one_numa_node(context: Context, who: str = "") -> None:
    audit(context, who, ON_ONE_NUMA_NODE)


@then("no other container may run on {who:Whose}")
def no_other_container(context: Context, who: str) -> None:
    for container in pinned(context, who):
        Workloads.of(context).check_once_reconciled(container, cpus.has_no_company())


@then("no host daemon may run on {who:Whose}")
def no_host_thread(context: Context, who: str) -> None:
    audit(context, who, NO_HOST_THREAD)


@then("no movable interrupt goes to {who:Whose}")
def no_interrupt(context: Context, who: str) -> None:
    audit(context, who, NO_INTERRUPT)


@then("nobody else has a sibling of {who:Whose}")
def no_shared_core(context: Context, who: str) -> None:
    audit(context, who, NO_SHARED_CORE)


@then("nothing else may run on {who:Whose}")
def nothing_else(context: Context, who: str) -> None:
    no_other_container(context, who)
    no_host_thread(context, who)
    no_interrupt(context, who)
    audit(context, who, NO_OTHER_SANDBOX)
