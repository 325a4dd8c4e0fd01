"""Checks that neither a pinned container nor its pod has a CPU quota."""

from collections.abc import Iterator

from support.checks.base import Check, audited_names, each_pinned
from support.cpu.allocation import Allocation, Quota
from support.node.parts import CONTAINERS, Basis

REMEDY = "recreate the pod, since one from before an upgrade keeps its quota"


def quota_text(quota: Quota | None) -> str:
    return f"{quota}, set in {quota.cgroup}" if quota else "no quota"


def wrong_quota(found: Allocation, wanted: Quota | None, of_pod: bool) -> str | None:
    """Describe the quota of the container or of its pod, unless it is the wanted one."""
    quota = found.container.cgroup.pod_quota if of_pod else found.container.cgroup.quota
    differs = (quota and (quota.runtime, quota.period)) != (wanted and (wanted.runtime, wanted.period))
    return quota_text(quota) if differs else None


def _offences(found: Allocation) -> Iterator[str]:
    for whose, of_pod in (("it", False), ("its pod", True)):
        if quota := wrong_quota(found, None, of_pod):
            yield f"{whose} has {quota}"


NO_QUOTA = Check(
    id="AUDIT-02",
    then="no pinned container has a CPU quota, nor has its pod",
    expected="pinned containers that have no CPU quota",
    kinds={"wrong-quota": 140},
    observe=each_pinned("wrong-quota", _offences, REMEDY),
    examines=audited_names,
    applies=lambda settings: settings.exempts_pinned_from_quota,
    basis=Basis(CONTAINERS),
)
