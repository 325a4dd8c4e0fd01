"""How much CPU time a container and its pod may take."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cpu.allocation import Quota
from support.subjects.cpu_manager.quotas import has_quota, quota_for, was_throttled
from support.vocabulary import Context, parameter_type, then
from support.workloads.containers import Workloads
from support.workloads.request import COMPARES_WITH_BEFORE

parameter_type("Throttled", "was throttled|was never throttled", lambda text: "never" not in text)


def quota_worth(context: Context, millicpus: int) -> Quota | None:
    return quota_for(millicpus, context.world.target.kubelet.settings.quota_period) if millicpus else None


@then("{who:Who} has {millicpus:Quota}")
def container_has_quota(context: Context, who: str, millicpus: int) -> None:
    Workloads.of(context).check(who, has_quota(quota_worth(context, millicpus)))


@then("{who:Who} has the CPU quota that it asked for")
def container_has_its_quota(context: Context, who: str) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        quota = quota_worth(context, container.request.millicpus(workloads.capacity).limit)
        assert_that(workloads.allocation(container), has_quota(quota))


@then("the pod has {millicpus:Quota}")
def pod_has_quota(context: Context, millicpus: int) -> None:
    Workloads.of(context).check("the container", has_quota(quota_worth(context, millicpus), of_pod=True))


@then("{who:Who} may run for {runtime:d} ms in each {period:d} ms")
def container_has_runtime(context: Context, who: str, runtime: int, period: int) -> None:
    Workloads.of(context).check(who, has_quota(Quota(runtime * 1000, period * 1000)))


@then("{who:Who} {throttled:Throttled}", needs=[COMPARES_WITH_BEFORE])
def container_was_throttled(context: Context, who: str, throttled: bool) -> None:
    workloads = Workloads.of(context)
    for container in workloads.containers(who):
        before = workloads.before(container)
        assert_that(workloads.allocation(container), was_throttled(throttled, before))
