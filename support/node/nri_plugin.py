"""The grants of the NRI resource policy plugins, such as topology-aware and balloons, from their state folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, named, parse_list, union
from support.cpu.topology import Topology
from support.kube.kinds import Object, annotations_of
from support.node.containers import has_whole_cpus, spec_of
from support.node.files import NodeFiles
from support.node.grants import DRIFT, MEMORY_DRIFT, Grant, Pinner

TOPOLOGY_AWARE = "topology-aware"
# The annotations by which a pod asks not to be pinned.
SHARING = tuple(
    f"{name}.resource-policy.nri.io" for name in ("prefer-shared-cpus", "prefer-reserved-cpus", "cpu.preserve")
)
_LIVE = ("1", "3")  # NRI's states of a container that was created, and of one that runs.


class _Entry(NamedTuple):
    """A container in the plugin's cache."""

    cpus: Cpus
    memory_nodes: Cpus
    is_live: bool


class NriPlugin:
    """The plugin saves its cache when a container is created, but not when one stops or its policy is edited."""

    def __init__(self, files: NodeFiles) -> None:
        self._policy = _field(files.get("nri-policy") or "", "PolicyName")
        self._newer = (files.get("nri-newer") or "").split()  # The containers that it has changed since.
        self._entries = {
            line.split()[0]: _Entry(
                parse_list(_field(line, "cpus")), parse_list(_field(line, "mems")), _field(line, "state") in _LIVE
            )
            for line in (files.get("nri-container") or "").splitlines()
        }
        self._exports: dict[str, dict[str, Cpus]] = defaultdict(dict)  # Only topology-aware has these, and up to date.
        for container, kind, cpus in re.findall(r'(\w+) (\w+)_CPUS="([-,\d]*)"', files.get("nri-export") or ""):
            self._exports[container][kind] = parse_list(cpus)
        self.pinner = _pinner(self._policy, "nri-resource-po" in (files.get("pinner") or "").split())
        self._unsaved = f"{self.pinner.name} has changed its CPUs, and saves that only when it next creates a container"

    def knows_any(self, containers: Sequence[RunningContainer]) -> bool:
        return any(each.id in self._entries for each in containers)

    def grants(
        self, containers: Sequence[RunningContainer], pods: Mapping[str, Object], topology: Topology
    ) -> Iterator[Grant]:
        cached = {each.id: entry.cpus for each in containers if (entry := self._entries.get(each.id))}
        freed = union(entry.cpus for id_, entry in self._entries.items() if entry.is_live and id_ not in cached)
        changed = {
            each.id: each.cgroup.cpus
            for each in containers
            if each.id in cached
            and (difference := each.cgroup.cpus ^ cached[each.id])
            and (each.id in self._newer or difference <= freed)
        }
        users, users_now = (Counter(cpu for cpus in it.values() for cpu in cpus) for it in (cached, cached | changed))
        for each in containers:
            pod, is_stale = pods[each.pod_uid], each.id in changed
            if each.id not in cached:
                grant = Grant(self.pinner, Cpus(), None, why_shared=f"it started while {self.pinner.name} did not run")
            elif self._policy == TOPOLOGY_AWARE:
                grant = self._exported(each, cached[each.id], is_stale, topology)
            else:
                cpus = changed.get(each.id, cached[each.id])
                alone = Cpus(cpu for cpu in cpus if (users_now if is_stale else users)[cpu] == 1)
                grant = self._pooled(cpus, alone if has_whole_cpus(pod, spec_of(pod, each)) else Cpus(), is_stale)
            if each.id in cached and not is_stale and each.id not in self._newer:
                grant = replace(grant, memory_nodes=self._entries[each.id].memory_nodes or None)
            yield replace(grant, kept=_hidden(each, grant, topology, users), wants_to_share=_wants_to_share(pod, each))

    def _exported(self, container: RunningContainer, cached: Cpus, is_stale: bool, topology: Topology) -> Grant:
        exports = self._exports[container.id]
        exclusive = union(exports.get(kind, Cpus()) for kind in ("EXCLUSIVE", "ISOLATED"))
        if not exclusive:
            why = f"{self.pinner.name} has given it shared CPUs"
            return Grant(self.pinner, Cpus(), None if is_stale else cached or None, why_shared=why)
        if not cached and container.cgroup.cpus == (container.cgroup.pod_cpus or topology.online):
            why = f"{self.pinner.name} has chosen {named(exclusive)} for it, and has set no cpuset"
            return Grant(
                replace(self.pinner, remedies={"not-pinned": "turn on its pinCPU"}), Cpus(), None, why_shared=why
            )
        # With hidden hyperthreads, only the cache tells which thread of each core it has.
        own, shared = exclusive & cached or exclusive, cached - exclusive
        if is_stale:
            own, shared = exclusive, exports.get("SHARED", Cpus())
            held = exclusive & container.cgroup.cpus
            if held != exclusive and exclusive <= held.union(*(core.cpus for core in topology.split_cores(held))):
                return Grant(self.pinner, held, shared, doubt=self._unsaved)
        return Grant(self.pinner, own, shared, millicpus=(container.millicpus or 0) % 1000 or None)

    def _pooled(self, cpus: Cpus, own: Cpus, is_stale: bool) -> Grant:
        """A balloon is a pool, so a container has to itself what the plugin has given no other."""
        if not own:
            why = f"{self.pinner.name} has given it {'a pool that others have too' if cpus else 'no CPUs'}"
            return Grant(self.pinner, Cpus(), None if is_stale else cpus or None, why_shared=why)
        return Grant(self.pinner, own, cpus - own, doubt=self._unsaved if is_stale else None)


def _field(line: str, name: str) -> str:
    return found[1] if (found := re.search(rf'"{name}":"?([-,\w]*)', line)) else ""


def _hidden(container: RunningContainer, grant: Grant, topology: Topology, users: Counter[int]) -> Cpus:
    """Return the unused siblings that make up for CPUs which the container lacks: a plugin can hide hyperthreads."""
    if not grant.own or len(grant.own) >= (container.millicpus or 0) // 1000:
        return Cpus()
    return Cpus(cpu for core in topology.split_cores(grant.own) for cpu in core.cpus - grant.own if not users[cpu])


def _wants_to_share(pod: Object, container: RunningContainer) -> bool:
    annotations, scopes = annotations_of(pod), (f"/container.{container.checkpoint_key[1]}", "/pod", "")
    values = (next((annotations[key + it] for it in scopes if key + it in annotations), "") for key in SHARING)
    return "true" in values or pod["metadata"]["namespace"] == "kube-system"


def _pinner(policy: str, runs: bool) -> Pinner:
    name = f"the NRI plugin {policy}".strip()
    repair = f"recreate the pod whose cpuset is wrong, so that {name} gives it one again"
    pin = "match it to a balloon type with preferNewBalloons and preferSpreadingPods, and recreate the pod"
    cores = "ask for whole cores, in a balloon type without preferSpreadOnPhysicalCores"
    align = "ask for no more than one NUMA node has free, and leave pinMemory on in its balloon type"
    if policy == TOPOLOGY_AWARE:
        pin = "make its pod Guaranteed, turn off preferSharedCPUs and reservedPoolNamespaces for it, and recreate it"
        cores, align = "ask for whole cores", "ask for no more than one NUMA node has free, and leave pinMemory on"
    if not runs:
        repair = pin = f"start {name}, which does not run. It then gives each container its CPUs anew"
    remedies = dict.fromkeys((*DRIFT, MEMORY_DRIFT), repair) | {
        "not-pinned": pin,
        "shared-core": cores,
        "wrong-numa-nodes": align,
    }
    return Pinner(name, f"the record of {name}", remedies | {"remote-memory": align}, runs, may_refuse=True)
