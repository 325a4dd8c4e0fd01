"""Restores a node: the kubelet's original settings, and the cpusets of other people's containers."""

from support import progress
from support.cluster.taints import set_taint
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import named
from support.deadlines import Wait, attempts
from support.errors import NotRun, SuiteError
from support.kubelet.requirement import KubeletRequirement
from support.node.grants import KUBELET, cpuset_of, grant_of, is_the_kubelets
from support.node.kubelet_control import NoRoomOnDisk, PinnedPodArrived
from support.node.pinners import running_plugin
from support.node.record import KubeletChange
from support.node.started_meanwhile import left_changed, started_within
from support.node.target import TargetNode

SHARE_EVERY_CPU = KubeletRequirement(policy="static")  # With every option off.


def require_restorable(target: TargetNode) -> None:
    """Raise NotRun if the static policy would overwrite a cpuset that something else has set."""
    if target.kubelet.restarts or target.kubelet.settings.policy == "static":
        return
    odd = outside_the_pool(target)
    if target.cpus.last_reading and (plugin := running_plugin(target.cpus.last_reading)):
        raise NotRun(f"runs {plugin.name}, whose cpusets a reconfigured kubelet could overwrite")
    if odd:
        raise NotRun(
            f"has a container whose CPUs the kubelet did not set, and could not put back: {odd[0]}; drain it first"
        )


def outside_the_pool(target: TargetNode) -> list[str]:
    """Describe each container of others that the kubelet has not pinned, whose cpuset differs from the shared pool."""
    containers = target.cpus.snapshot().containers
    pool = target.cpus.shared_pool()
    return [
        f"{container.name} has {named(cpuset_of(container))}, not {named(due)}"
        for container in containers
        if not container.ours and not is_the_kubelets(container) and not _has_its_own_pool(container)
        if (due := pool & (container.cgroup.pod_cpus or pool)) and cpuset_of(container) != due
    ]


def _has_its_own_pool(container: RunningContainer) -> bool:
    grant = grant_of(container)
    return grant.pinner == KUBELET and bool(grant.shared)


def restore_kubelet(target: TargetNode, change: KubeletChange) -> list[str]:
    """Undo the kubelet change, and return the remaining problems that a retry would not fix.

    Raises SuiteError if the change could not be undone, or a pod still has something of it.
    """
    try:
        if target.kubelet.control.needs_undoing(change):
            progress.say(f"Restoring the kubelet of {target.name}")
            if target.kubelet.settings.policy == "static" and target.kubelet.settings.minor >= 32:
                _once_reconciled(target)  # This spares two restarts if the original policy is none.
            _undo(target, change)
        if target.kubelet.settings.policy != "static" and outside_the_pool(target):
            _widen(target, change)
    except PinnedPodArrived as arrived:
        raise SuiteError(
            f"{target.name} is not restored, because a restart of its kubelet would take the CPUs of pod "
            f"{arrived.pod}, which has arrived since. Move that pod"
        ) from None
    except NoRoomOnDisk as error:
        raise SuiteError(f"{error}, so its kubelet is still changed. Free some space there") from None
    odd = _once_reconciled(target)
    set_taint(target.cluster, target.node, False)
    target.kubelet.control.revert()
    _require_none_left_changed(target)
    target.kubelet.control.forget()
    return [f"on {target.name}, the kubelet has its own settings again, but {each}" for each in odd]


def _require_none_left_changed(target: TargetNode) -> None:
    seconds, own = target.kubelet.control.seconds_changed(), target.kubelet.settings
    pods = [pod for pod in target.other_pods() if started_within(pod, seconds)]
    if pods and (left := list(left_changed(pods, target.cpus.snapshot(), own, seconds))):
        raise SuiteError(
            f"{target.name} has its own kubelet settings again, but what started under the run's keeps those: "
            f"{'; '.join(left)}. Replace each such pod"
        )


def _undo(target: TargetNode, change: KubeletChange) -> None:
    target.kubelet.forget_settings()
    target.kubelet.control.undo(change)
    target.kubelet.changes = {}


def _widen(target: TargetNode, change: KubeletChange) -> None:
    """Give containers every CPU again by switching briefly to the static policy: none never touches a cpuset.

    A write to the cgroup would not last: systemd and the runtime remember the narrow cpuset, and apply it again.
    """
    progress.say(f"Giving the containers on {target.name} their CPUs back")
    changes = SHARE_EVERY_CPU.changes(target.kubelet.settings, target.topology)
    target.kubelet.forget_settings()
    target.kubelet.control.switch(changes, recorded=change)
    try:
        _once_reconciled(target)
    finally:
        _undo(target, change)


def _once_reconciled(target: TargetNode) -> list[str]:
    with target.cluster.timing(Wait.RECONCILE):
        for _ in attempts(target.cpus.reconcile_deadline if target.kubelet.settings.policy == "static" else 0):
            if not (odd := outside_the_pool(target)):
                break
    return odd
