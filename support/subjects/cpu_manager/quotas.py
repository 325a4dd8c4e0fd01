"""Matchers for the CPU quota and the throttling of a container and its pod."""

from collections.abc import Iterator

from support.checks.quota import quota_text, wrong_quota
from support.cpu.allocation import Allocation, Quota
from support.matchers.base import Expectation, Finding

SMALLEST_RUNTIME = 1000  # µs. The kernel accepts no quota below a millisecond.


def quota_for(millicpus: int, period: int) -> Quota:
    return Quota(max(SMALLEST_RUNTIME, millicpus * period // 1000), period)


def has_quota(wanted: Quota | None, of_pod: bool = False) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[Finding]:
        if quota := wrong_quota(found, wanted, of_pod):
            whose = "the pod of container" if of_pod else "container"
            yield Finding("wrong-quota", f"{whose} {found.title} has {quota}", found.snapshot.node)

    expected = f"a {'pod' if of_pod else 'container'} with {wanted or 'no CPU quota'}"
    return Expectation(expected, complaints, examined=lambda found: [found.title])


def was_throttled(expected: bool, before: Allocation) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[Finding]:
        cgroup = found.container.cgroup
        periods = cgroup.throttled_periods - before.container.cgroup.throttled_periods
        if bool(periods) != expected:
            text = (
                f"container {found.title} was throttled in {periods} periods; "
                f"it has {quota_text(cgroup.quota)} and its pod has {quota_text(cgroup.pod_quota)}"
            )
            yield Finding("throttling", text, found.snapshot.node)

    wanted = f"a container that was {'' if expected else 'never '}throttled under load"
    return Expectation(wanted, complaints, examined=lambda found: [found.title])
