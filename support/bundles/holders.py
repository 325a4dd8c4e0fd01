"""Who holds which CPUs on a node whose bundle has no pods: by the checkpoint, by pod resources, or by the kernel."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from support.checks.kernel_arguments import isolating, kernel_list
from support.cpu.allocation import CgroupState, RunningContainer
from support.cpu.cpulist import Cpus, named, union
from support.cpu.topology import Topology
from support.errors import NotCaptured
from support.kube.kinds import Object
from support.kubelet.checkpoints import Assignments
from support.node.cgroups import cgroup_state_of
from support.node.files import NodeFiles
from support.node.grants import Grant, granted
from support.node.hardware import HARDWARE
from support.node.owners import pod_uid_in
from support.node.parts import Part
from support.report.grouping import group_by

ISOLATED = "the isolated CPUs"
_CONTAINER_ID = re.compile(r"[0-9a-f]{64}")
_SANDBOXES = {"pause", "pod"}  # The usual names of their processes.


class PodProcess(NamedTuple):
    """A process in the cgroup of a pod."""

    cgroup: str
    name: str


class ContainerName(NamedTuple):
    """A container as the API names it."""

    pod: str  # NAMESPACE/NAME
    container: str


@dataclass
class Holders:
    """A node's containers, and what the bundle cannot tell of them."""

    containers: list[RunningContainer] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)  # Each pod's namespace and name, by its UID.
    lacks: set[Part] = field(default_factory=set)

    def pods(self) -> list[Object]:
        """Return the pods, with nothing but their names and those of their containers."""
        found = []
        for uid, containers in group_by(self.containers, lambda each: each.pod_uid).items():
            namespace, _, name = self.titles.get(uid, f"pod/{uid}").partition("/")
            spec = {"containers": [{"name": each.checkpoint_key[1]} for each in containers]}
            found.append({"metadata": {"namespace": namespace, "name": name, "uid": uid}, "spec": spec, "status": {}})
        return found

    def doubt(self, pooled: Container[str], reserved: Cpus) -> None:
        """Leave open what only a pod's spec tells: who shares its own pool, and who has asked CRI-O for more CPUs."""
        for place, each in enumerate(self.containers):
            own, extra = each.checkpointed, each.cgroup.cpus - (each.checkpointed or Cpus())
            if own and each.pod_uid in pooled:
                self.containers[place] = granted(each, Grant(own=Cpus(), shared=own))
                self.lacks.add(Part.ASSIGNMENTS)
            elif own and extra and extra <= reserved and "/crio-" in each.cgroup.cpuset_folder:
                doubt = f"the bundle does not say whether its pod has asked CRI-O for the reserved {named(extra)}"
                self.containers[place] = granted(each, Grant(own=own, shared=extra, doubt=doubt))
                self.lacks.add(Part.ASSIGNMENTS)


def container_id_in(cgroup: str) -> str:
    return "".join(_CONTAINER_ID.findall(cgroup)[:1])


def by_assignments(assignments: Assignments, titles: dict[str, str]) -> Holders:
    """Return the pinned containers as the kubelet means them to be. An init container's CPUs go to the later ones."""
    found = Holders(titles=titles, lacks={Part.CGROUPS})
    for uid, containers in assignments.items():
        for name, cpus in containers.items():
            state, title = CgroupState(cpus, cpus), f"{titles.get(uid, f'pod/{uid}')}/{name}"
            found.containers.append(RunningContainer(title, state, True, False, cpus, title, uid))
    return found


def by_cgroups(
    files: NodeFiles, processes: Iterable[PodProcess], assignments: Assignments, known: Mapping[str, ContainerName]
) -> Holders:
    """Return the containers that have a process. One whose name is not known is told by its CPUs in the checkpoint."""
    found, in_containers = Holders(), (each for each in processes if "conmon" not in each.cgroup)
    for uid, own in group_by(in_containers, lambda each: str(pod_uid_in(each.cgroup))).items():
        entries, states = assignments.get(uid, {}), dict(_states(files, own, known))
        names = {id_: known[id_].container for id_ in states if id_ in known}
        if names:
            found.titles[uid] = known[min(names)].pod
        nameless = [id_ for id_ in states if id_ not in names]
        for id_, state in states.items():
            if not state:
                found.lacks.add(Part.ASSIGNMENTS)
                continue
            alike = [name for name, cpus in entries.items() if cpus == state.cpus and name not in names.values()]
            name = names.setdefault(id_, alike[0] if len(alike) == 1 else id_[:13])
            checkpointed = entries.get(name) or (state.cpus if alike and id_ in nameless else None)
            title = f"{found.titles.get(uid, f'pod/{uid}')}/{name}"
            found.containers.append(RunningContainer(title, state, bool(checkpointed), False, checkpointed, id_, uid))
        held = union(each.checkpointed for each in found.containers if each.pod_uid == uid and each.checkpointed)
        if nameless and union(entries.values()) - held:  # One has other CPUs than it should, or has ended.
            found.lacks.add(Part.ASSIGNMENTS)
    if assignments.keys() - {each.pod_uid for each in found.containers}:
        found.lacks.add(Part.ASSIGNMENTS)
    return found


def _states(
    files: NodeFiles, processes: list[PodProcess], known: Container[str]
) -> Iterator[tuple[str, CgroupState | None]]:
    """Yield the id and the state of each container of one pod. The state is None if its files were not copied."""
    scopes = group_by((it for it in processes if container_id_in(it.cgroup)), lambda it: container_id_in(it.cgroup))
    nameless = [id_ for id_ in scopes if id_ not in known]
    sandboxes = [id_ for id_ in nameless if {each.name for each in scopes[id_]} <= _SANDBOXES]
    if not sandboxes and "crio" not in processes[0].cgroup:  # Only CRI-O may do without. A pod's is its oldest.
        sandboxes = nameless[:1]
    for id_ in (each for each in scopes if each not in sandboxes):
        try:
            yield id_, cgroup_state_of(files, id_)
        except NotCaptured:
            yield id_, None


def isolated_cpus(files: NodeFiles, topology: Topology) -> Cpus:
    """Return the CPUs that `isolcpus` or `nohz_full` names, or that the kernel says it has isolated."""
    hardware, found = HARDWARE.of(files), Cpus()
    last = max(topology.online)
    with suppress(NotCaptured):
        last = max(hardware.possible, default=last)
    with suppress(NotCaptured):
        arguments = (each for each in isolating(hardware.kernel_arguments) if each.name != "rcu_nocbs")
        found = union(kernel_list(str(each.value), last) or Cpus() for each in arguments)
    for name in ("isolated", "tickless"):
        with suppress(NotCaptured):
            found |= getattr(hardware, name) or Cpus()
    return found & topology.online


def stand_in(cpus: Cpus) -> RunningContainer:
    """Return the isolated CPUs as the checks see a pinned container."""
    return RunningContainer(ISOLATED, CgroupState(cpus, cpus), pinned=True, ours=False, id=ISOLATED, pod_uid=ISOLATED)
