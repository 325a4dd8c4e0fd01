"""Checks that neither a pinned container nor its pod has a CPU quota."""

from collections.abc import Iterator

from support.checks.base import Check, audited, each_pinned
from support.cpu.allocation import Allocation, NodeSnapshot, Quota
from support.node.grants import cpuset_of, grant_of, is_the_kubelets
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
    container = found.container
    for whose, quota in (("it", container.cgroup.quota), ("its pod", container.cgroup.pod_quota)):
        # CRI-O gives a container with shared CPUs a quota for all that it has, which it cannot exceed.
        is_idle = quota and grant_of(container).shared and quota.share >= len(cpuset_of(container))
        if quota and is_the_kubelets(container) and not is_idle:
            yield f"{whose} has {quota_text(quota)}"


def _exempt(node: NodeSnapshot) -> list[str]:
    return [each.container.name for each in audited(node) if is_the_kubelets(each.container)]


NO_QUOTA = Check(
    id="AUDIT-02",
    then="no pinned container has a CPU quota, nor has its pod",
    expected="pinned containers that have no CPU quota",
    kinds={"wrong-quota": 140},
    observe=each_pinned("wrong-quota", _offences, REMEDY),
    examines=_exempt,
    inapplicable="a kubelet exempts from CPU quotas only the containers that it has pinned itself",
    applies=lambda settings: settings.exempts_pinned_from_quota,
    basis=Basis(CONTAINERS),
)
