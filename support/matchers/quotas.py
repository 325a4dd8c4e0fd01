"""How much CPU time a container and its pod may take."""

from collections.abc import Iterator

from support.cpu.allocation import Allocation, Quota
from support.matchers.base import Expectation

SMALLEST_RUNTIME = 1000  # The kernel takes no quota below a millisecond.


def quota_for(millicpus: int, period: int) -> Quota:
    return Quota(max(SMALLEST_RUNTIME, millicpus * period // 1000), period)


def quota_text(quota: Quota | None) -> str:
    return f"{quota}, set in {quota.cgroup}" if quota else "no quota"


def has_quota(wanted: Quota | None, of_pod: bool = False) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[str]:
        quota = found.tenant.grant.pod_quota if of_pod else found.tenant.grant.quota
        if (quota and (quota.runtime, quota.period)) != (wanted and (wanted.runtime, wanted.period)):
            whose = "the pod of container" if of_pod else "container"
            yield f"{whose} {found.tenant.name} on {found.occupancy.node} has {quota_text(quota)}"

    return Expectation(f"a {'pod' if of_pod else 'container'} with {wanted or 'no CPU quota'}", complaints)


def was_throttled(expected: bool, before: Allocation) -> Expectation[Allocation]:
    def complaints(found: Allocation) -> Iterator[str]:
        grant = found.tenant.grant
        periods = grant.throttled_periods - before.tenant.grant.throttled_periods
        if bool(periods) != expected:
            yield (
                f"container {found.tenant.name} on {found.occupancy.node} was throttled in {periods} periods; "
                f"it has {quota_text(grant.quota)} and its pod has {quota_text(grant.pod_quota)}"
            )

    return Expectation(f"a container that was {'' if expected else 'never '}throttled under load", complaints)
