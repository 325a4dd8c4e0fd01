"""Finds out who pins a node's containers, and gives each container its grant.

Under the static policy that is the kubelet, whoever else writes cpusets. Otherwise a plugin's own record must say so.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, union
from support.cpu.topology import Topology
from support.kube.kinds import Object
from support.kubelet.checkpoints import Assignments
from support.kubelet.settings import KubeletSettings
from support.node import crio
from support.node.containers import has_whole_cpus, kubelet_uid, spec_of
from support.node.dra_cpu_driver import DraCpuDriver
from support.node.files import NodeFiles
from support.node.grants import DRIFT, KUBELET, MEMORY_DRIFT, Grant, Pinner, granted
from support.node.nri_plugin import NriPlugin
from support.node.probe import SCRIPTS, Probe

UNKNOWN = Pinner(
    "an unknown program",
    "no record that is known",
    dict.fromkeys(
        (*DRIFT, "not-pinned"),
        "find what has written its cpuset. Only if nothing else is meant to pin CPUs here, drain the node, "
        "and set cpuManagerPolicy to static",
    )
    | {"shared-core": "ask for whole cores"}
    | dict.fromkeys(("wrong-numa-nodes", "remote-memory"), "see to that in the program that has pinned it"),
)


def _plugins(files: NodeFiles) -> list[NriPlugin | DraCpuDriver]:
    return sorted([NriPlugin(files), DraCpuDriver(files)], key=lambda each: not each.pinner.runs)


PINNERS = Probe(SCRIPTS / "pinners.sh", _plugins)


def running_plugin(files: NodeFiles) -> Pinner | None:
    """Return the program beside the kubelet that gives each new container its CPUs, if a known one runs."""
    return next((each.pinner for each in PINNERS.of(files) if each.pinner.runs), None)


def is_narrowed(pod: Object, container: RunningContainer, online: Cpus) -> bool:
    """Return whether something has given the container just as many CPUs as it asks for."""
    state = container.cgroup
    is_exact = len(state.cpus) * 1000 == container.millicpus and state.cpus not in (online, state.pod_cpus)
    return is_exact and has_whole_cpus(pod, spec_of(pod, container))


def with_grants(
    containers: Sequence[RunningContainer],
    pods: Iterable[Object],
    files: NodeFiles,
    assignments: Assignments,
    settings: KubeletSettings,
    topology: Topology,
) -> tuple[RunningContainer, ...]:
    """Take the containers as the kubelet's checkpoint has them, and return them as their pinners have."""
    by_uid, grants = {kubelet_uid(pod): pod for pod in pods}, list[Grant | None]()
    if settings.policy == "static":
        kubelet, reserved = _kubelet_beside(running_plugin(files)), settings.reserved(topology)
        for each in containers:
            pod = by_uid[each.pod_uid]
            grant = _of_the_kubelet(kubelet, pod, each, assignments.get(each.pod_uid, {}))
            if settings.partitioned and not each.pinned:
                grant = crio.management_grant(pod, each, reserved) or grant
            grant = crio.with_shared_cpus(grant, pod, each, files, reserved)
            grants.append(None if kubelet is KUBELET and grant == Grant(own=each.checkpointed) else grant)
    else:
        plugin = next((it for it in PINNERS.of(files) if it.pinner.runs or it.knows_any(containers)), None)
        grants += plugin.grants(containers, by_uid, topology) if plugin else [None] * len(containers)
        for place, (each, known) in enumerate(zip(containers, grants, strict=True)):
            is_open = not known or (not known.own and known.shared is None)
            if is_open and is_narrowed(by_uid[each.pod_uid], each, topology.online):
                grants[place] = _by_the_kernel(each, containers) or known or Grant(UNKNOWN, Cpus(), None)
    return tuple(granted(each, grant) if grant else each for each, grant in zip(containers, grants, strict=True))


def _kubelet_beside(rival: Pinner | None) -> Pinner:
    if not rival:
        return KUBELET
    remedy = f"{rival.name} writes cpusets too, so remove it; or drain the node, and set cpuManagerPolicy to none"
    return replace(KUBELET, remedies={kind: remedy for kind in (*DRIFT, MEMORY_DRIFT) if kind in rival.remedies})


def _of_the_kubelet(kubelet: Pinner, pod: Object, container: RunningContainer, entries: Mapping[str, Cpus]) -> Grant:
    """A pod with pod-level resources can have a pool of its own, which the checkpoint lists for each sharer."""
    if not (container.checkpointed and pod["spec"].get("resources")):
        return Grant(kubelet, container.checkpointed)
    if has_whole_cpus(pod, spec_of(pod, container)):
        return Grant(kubelet, container.checkpointed, of_pod=union(entries.values()))
    return Grant(kubelet, Cpus(), container.checkpointed)


def _by_the_kernel(container: RunningContainer, containers: Sequence[RunningContainer]) -> Grant | None:
    """Return a grant if other containers run, and something keeps them all off this one's CPUs."""
    others = union(each.cgroup.cpus for each in containers if each is not container)
    if not others or others & container.cgroup.cpus:
        return None
    return Grant(UNKNOWN, container.cgroup.cpus, doubt="neither the kubelet nor a known plugin has pinned it")
