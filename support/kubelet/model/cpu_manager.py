"""The CPU manager's static policy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from support.cpu.cpulist import Cpus, counted, union
from support.kubelet.model.applicant import Claim
from support.kubelet.model.cpu_choice import CpuChooser
from support.kubelet.model.hints import Group, Hint, Offer, offer_of_units
from support.kubelet.model.verdicts import NO_ALLOCATION, SPLIT_CORE, Rejected
from support.kubelet.settings import BY_SOCKET, WHOLE_CORES


@dataclass(frozen=True)
class CpuManager:
    """What the CPU manager has handed out. Each method returns the state that follows."""

    chooser: CpuChooser
    reserved: Cpus
    pool: Cpus  # The shared pool.
    held: Mapping[str, Mapping[str, Cpus]] = field(compare=False)  # By pod and container.
    reusable: Cpus = frozenset()  # What init containers of the pod that is being admitted have left.

    @cached_property
    def free(self) -> Cpus:
        return self.pool - self.reserved

    @property
    def beside_reserved(self) -> Cpus:
        """The CPUs of each core that has a reserved one."""
        return union(core.cpus for core in self.chooser.topology.cores if not core.cpus.isdisjoint(self.reserved))

    def without(self, pod: str) -> "CpuManager":
        held = dict(self.held)
        return replace(self, pool=self.pool | union(held.pop(pod, {}).values()), held=held)

    def offer(self, count: int) -> Offer:
        topology = self.chooser.topology
        sizes, free = (topology.share_by_numa_node(each) for each in (topology.online, self.free | self.reusable))
        offer = offer_of_units(
            "cpu",
            count,
            tuple(sizes),
            lambda group: sum(sizes[number] for number in group),
            lambda group: sum(free[number] for number in group),
            [Group({number}) for number in topology.numa_nodes_of(self.reusable)],
        )
        if BY_SOCKET in self.chooser.options and (in_a_socket := len(sizes) // len(self.chooser.sockets)):
            sockets = math.ceil(offer.width / in_a_socket)
            return replace(offer, also_prefers=lambda group: len(self._sockets_of(group)) == sockets)
        return offer

    def after(self, pod: str, claim: Claim, hint: Hint) -> "CpuManager":
        """Give a container its CPUs. Raises Rejected."""
        count, usable = claim.cpus, self.free | self.reusable
        if WHOLE_CORES in self.chooser.options:
            self._require_whole_cores(count)
        if count > len(usable):
            raise Rejected(NO_ALLOCATION, f"needs {counted(count)}, and the node has {len(usable)} free to pin")
        near = usable & self._cpus_for(hint.group or Group())
        cpus = self.chooser.choose(near, min(count, len(near)))
        cpus |= self.chooser.choose(usable - cpus, count - len(cpus))
        return replace(
            self,
            pool=self.pool - cpus,
            held={**self.held, pod: {**self.held.get(pod, {}), claim.name: cpus}},
            reusable=self.reusable | cpus if claim.role == "init" else self.reusable - cpus,
        )

    def _require_whole_cores(self, count: int) -> None:
        threads = self.chooser.topology.threads
        if count % threads:
            why = f"asks for {counted(count)}, and {WHOLE_CORES} allows only whole cores of {threads}"
            raise Rejected(SPLIT_CORE, why)
        if count > (free := len(self.pool - self.beside_reserved)):
            overlooked = f". The kubelet overlooks the {len(self.reusable)} that an init container has left"
            why = f"needs {counted(count)} in whole cores, and the node has {free} free"
            raise Rejected(SPLIT_CORE, why + overlooked * bool(self.reusable))

    def _cpus_of(self, group: Group) -> Cpus:
        return union(self.chooser.topology.cpus_by_numa_node.get(number, Cpus()) for number in group)

    def _sockets_of(self, group: Group) -> list[Cpus]:
        near = self._cpus_of(group)
        return [cpus for cpus in self.chooser.sockets.values() if not cpus.isdisjoint(near)]

    def _cpus_for(self, group: Group) -> Cpus:
        return union(self._sockets_of(group)) if BY_SOCKET in self.chooser.options else self._cpus_of(group)
