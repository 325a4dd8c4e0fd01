"""Matchers for the CPU quota and the throttling of a container and its pod."""

from support.checks.quota import quota_text, wrong_quota
from support.cpu.allocation import Allocation, Quota
from support.matchers.base import Expectation, about_container

SMALLEST_RUNTIME = 1000  # µs. The kernel accepts no quota below a millisecond.


def quota_for(millicpus: int, period: int) -> Quota:
    return Quota(max(SMALLEST_RUNTIME, millicpus * period // 1000), period)


def has_quota(wanted: Quota | None, of_pod: bool = False) -> Expectation[Allocation]:
    def complaint(found: Allocation) -> str | None:
        whose = "the pod of container" if of_pod else "container"
        return f"{whose} {found.title} has {quota}" if (quota := wrong_quota(found, wanted, of_pod)) else None

    def value(found: Allocation) -> str:
        return str((found.container.cgroup.pod_quota if of_pod else found.container.cgroup.quota) or "no quota")

    expected = f"a {'pod' if of_pod else 'container'} with {wanted or 'no CPU quota'}"
    return about_container(expected, "wrong-quota", complaint, "pod's CPU quota" if of_pod else "CPU quota", value)


def was_throttled(expected: bool, before: Allocation) -> Expectation[Allocation]:
    def periods_of(found: Allocation) -> int:
        return found.container.cgroup.throttled_periods - before.container.cgroup.throttled_periods

    def complaint(found: Allocation) -> str | None:
        cgroup, periods = found.container.cgroup, periods_of(found)
        quotas = f"it has {quota_text(cgroup.quota)} and its pod has {quota_text(cgroup.pod_quota)}"
        text = f"container {found.title} was throttled in {periods} periods; {quotas}"
        return text if bool(periods) != expected else None

    wanted = f"a container that was {'' if expected else 'never '}throttled under load"
    return about_container(wanted, "throttling", complaint, "throttled periods", lambda found: str(periods_of(found)))
