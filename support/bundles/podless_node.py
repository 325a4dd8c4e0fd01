"""A node of which a bundle has no pods. Its containers are known from its cgroups and checkpoints, if at all."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from support.bundles import holders
from support.bundles.damage import refusing_damage
from support.bundles.printout import Printout
from support.cpu.cpulist import Cpus, union
from support.errors import NotCaptured
from support.kube.kinds import Object, name_of
from support.kubelet.checkpoints import Assignments, CpuCheckpoint, UnusableCheckpoint
from support.kubelet.settings import KubeletSettings
from support.node.files import NodeFiles
from support.node.inspector import TOPOLOGY
from support.node.parts import Part
from support.node.probe import AnyProbe
from support.node.reading import Reading


@dataclass(frozen=True)
class Evidence:
    """What a bundle holds of one node."""

    printout: Printout
    settings: KubeletSettings
    kubelet_root: str
    processes: Sequence[holders.PodProcess]  # The oldest first.
    names: Mapping[str, holders.ContainerName]  # By the container's id.
    assignments: Assignments | None = None  # By each pod's namespace and name. For a bundle without the checkpoint.
    tallies: tuple[NodeFiles, ...] = ()


class PodlessNode(ABC):
    """A NodeSource. It reads all that it needs at once, and keeps no archive, since a bundle may have many."""

    def __init__(self, node: Object) -> None:
        self.node = node

    @abstractmethod
    def gather(self) -> Evidence:
        """Read the bundle."""

    @abstractmethod
    def print_other(self, probes: Sequence[AnyProbe]) -> Printout:
        """Return what those of the probes would have printed whose output is not in the evidence."""

    @property
    def lacks(self) -> frozenset[Part]:
        return frozenset(self._known.evidence.printout.lacks)

    @property
    def settings(self) -> KubeletSettings:
        return self._known.evidence.settings

    @property
    def has_only_isolated_cpus(self) -> bool:
        return Part.PINNED in self.lacks and bool(self._known.holders.containers)

    def pods(self) -> list[Object]:
        raise NotCaptured(Part.PODS.value)

    def files(self, *probes: AnyProbe) -> NodeFiles:
        return (self._known.evidence.printout | self.print_other(probes)).files()

    def reading(self, *probes: AnyProbe) -> Reading:
        files, known = self.files(*probes), self._known
        topology, reserved, by_list = TOPOLOGY.of(files), Cpus(), True
        with suppress(NotCaptured), refusing_damage():
            reserved, by_list = self.settings.reserved(topology), bool(self.settings.reserved_list)
        return Reading(
            node=name_of(self.node),
            topology=topology,
            reserved=reserved,
            reserved_by_list=by_list,
            containers=tuple(known.holders.containers),
            held_by_others=union(cpus for each in known.assignments.values() for cpus in each.values()),
            files=files,
            node_object=self.node,
            pods=known.holders.pods(),
            assignments=known.assignments,
            own_pods=frozenset(),
            settings=self.settings,
            install=None,
            kubelet_root=known.evidence.kubelet_root,
            tallies=known.evidence.tallies,
            checkpoint_flaw=known.checkpoint_flaw,
        )

    def reading_before(self, *probes: AnyProbe) -> Reading | None:
        return None

    @cached_property
    def _known(self) -> "_Known":
        with refusing_damage():
            return _Known(self.gather())


class _Known:
    """Who holds which CPUs, by the evidence. Whatever that leaves open is added to what the evidence lacks."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.checkpoint_flaw = evidence, None
        files, lacks, assignments = evidence.printout.files(), evidence.printout.lacks, evidence.assignments
        pooled: Collection[str] = ()
        try:
            if checkpoint := CpuCheckpoint.read(files, evidence.kubelet_root):
                assignments, pooled = checkpoint.entries, checkpoint.pod_entries.keys()
        except UnusableCheckpoint as error:
            self.checkpoint_flaw = str(error)
        except NotCaptured:
            pass
        self.assignments = assignments or {}
        if Part.CGROUPS in lacks:
            self.holders = holders.by_assignments(self.assignments, {it: it for it in evidence.assignments or {}})
        else:
            self.holders = holders.by_cgroups(files, evidence.processes, self.assignments, evidence.names)
        reserved = Cpus()
        with suppress(NotCaptured):
            reserved = evidence.settings.reserved_list
        self.holders.doubt(pooled, reserved)
        lacks |= {Part.PODS, Part.CONFIGZ} | self.holders.lacks
        lacks |= {Part.ASSIGNMENTS} if assignments is None else set()
        lacks |= set() if evidence.settings.config else {Part.KUBELET}
        if not any(each.pinned for each in self.holders.containers):
            lacks.add(Part.PINNED)
            self.holders.containers = []
            with suppress(NotCaptured):
                if cpus := holders.isolated_cpus(files, TOPOLOGY.of(files)):
                    self.holders.containers.append(holders.stand_in(cpus))
