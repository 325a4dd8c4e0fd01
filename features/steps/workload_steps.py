"""Your own manifests and running pods, and what their containers have to themselves."""

from functools import partial
from pathlib import Path

from hamcrest import assert_that

from support.checks.base import Check
from support.checks.cgroup_location import IN_PLACE
from support.checks.cgroup_values import AS_ALLOCATED
from support.checks.host_threads import NO_HOST_THREAD
from support.checks.interrupts import NO_INTERRUPT
from support.checks.one_numa_node import ON_ONE_NUMA_NODE
from support.checks.promised_devices import DEVICES_ARE_THERE
from support.checks.promised_memory import MEMORY_IS_THERE
from support.checks.sandboxes import NO_OTHER_SANDBOX
from support.checks.siblings import NO_SHARED_CORE
from support.checks.strays import NO_STRAY, NO_STRAY_CONTAINER
from support.checks.time_limits import others_take_at_most, waits_at_most
from support.engine.needs import Need
from support.facts.configuration import NodeConfiguration
from support.facts.cpu_settings import OWN_COLUMNS, has_cpu_settings, no_slower_idle_state
from support.facts.fact import Rows
from support.matchers import cpus
from support.node.reading import Reading
from support.subjects.audit.assertion import assert_of_containers
from support.subjects.audit.reader import MOST_SECONDS
from support.subjects.pools.running_pods import RunningPods, needs_of_running_pods
from support.vocabulary import Context, given, parameter_type, step, then
from support.workloads.containers import Container, Workloads
from support.workloads.manifest.needs import needs_of_manifest
from support.workloads.manifest.running import run_manifest
from support.workloads.manifest.timed import Lasts
from support.workloads.phrases import DURATION, seconds_in


def _share(text: str) -> float:
    if (share := float(text.removesuffix("%")) / 100) > 1:
        raise ValueError(f"{text} is more than all")
    return share


parameter_type("Share", r"\d+(?:\.\d+)?%", _share)
parameter_type("Period", DURATION, partial(seconds_in, most=MOST_SECONDS))


@step(
    '{count:d} replicas of the workload in "{file}" run',
    needs=lambda count, file, feature_folder: needs_of_manifest(feature_folder / file, count),
)
@step('the workload in "{file}" runs', needs=lambda file, feature_folder: needs_of_manifest(feature_folder / file))
def workload_runs(context: Context, file: str, count: int = 1) -> None:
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


def audit(context: Context, who: str, check: Check[Reading], seconds: int = 0) -> None:
    assert_of_containers(context.world, check, frozenset(each.name for each in pinned(context, who)), seconds)


def audit_pinned_or_not(context: Context, who: str, check: Check[Reading], seconds: int = 0) -> None:
    names = frozenset(each.name for each in Workloads.of(context).containers(who))
    assert_of_containers(context.world, check, names, seconds)


@then("{who:Who} has its CPUs, memory, huge pages and devices on one NUMA node")
@then("its CPUs, memory, huge pages and devices are on one NUMA node")
@then("their CPUs, memory, huge pages and devices are each on one NUMA node")
def is_on_one_numa_node(context: Context, who: str = "") -> None:
    audit(context, who, ON_ONE_NUMA_NODE)


@then("no other container may run on {who:Whose}")
def no_other_container(context: Context, who: str) -> None:
    for container in pinned(context, who):
        Workloads.of(context).check_once_reconciled(container, cpus.has_no_company())
    audit(context, who, NO_STRAY_CONTAINER)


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


def assert_cpu_settings(context: Context, who: str, rows: Rows) -> None:
    node = NodeConfiguration(context.world.target)
    for container in pinned(context, who):
        assert_that(node, has_cpu_settings(rows, Workloads.of(context).allocation(container).cpus))


def needs_of_settings(who: str, table: Rows) -> list[Need]:
    has_cpu_settings(table)  # A mistake in the table then stops the run before it starts.
    return []


@then("{who:Whose} have these settings:", needs_of_settings, OWN_COLUMNS)
def have_settings(context: Context, who: str) -> None:
    assert_cpu_settings(context, who, context.table)


@then("{who:Whose} have no idle state slower than {limit:d} microseconds")
def have_no_slow_idle_state(context: Context, who: str, limit: int) -> None:
    assert_cpu_settings(context, who, no_slower_idle_state(limit))


@then("no stray process is beside {who:Who}")
def no_stray(context: Context, who: str) -> None:
    audit_pinned_or_not(context, who, NO_STRAY)


@then("the kernel gives {who:Who} what was allocated")
def is_as_allocated(context: Context, who: str) -> None:
    for check in (IN_PLACE, AS_ALLOCATED, MEMORY_IS_THERE, DEVICES_ARE_THERE):
        audit_pinned_or_not(context, who, check)


def needs_of_sample(seconds: int, **_: object) -> list[Need]:
    return [Lasts(seconds)]


@then("over {seconds:Period}, others take at most {limit:Share} of each of {who:Whose}", needs_of_sample)
def others_take_little(context: Context, seconds: int, limit: float, who: str) -> None:
    audit(context, who, others_take_at_most(limit), seconds)


@then("over {seconds:Period}, {who:Who} waits for at most {limit:Share} of the time", needs_of_sample)
def waits_little(context: Context, seconds: int, who: str, limit: float) -> None:
    audit_pinned_or_not(context, who, waits_at_most(limit), seconds)
