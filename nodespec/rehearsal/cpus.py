"""Chooses which of a node's CPUs its clone has. Each reservation and each pinned container keeps its share of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice

from lab.shape.checks import MOST_CPUS, check_cpus
from lab.shape.model import Cpu, Shape
from lab.shape.scaling import kept_cpus
from support.cpu.cpulist import Cpus, union
from support.cpu.topology import Topology
from support.errors import NotRun
from support.kube.kinds import Object
from support.kubelet.model.applicant import Applicant
from support.kubelet.model.cpu_choice import CpuChooser
from support.kubelet.model.verdicts import Rejected, Unknown
from support.kubelet.settings import KubeletSettings
from support.node.reading import Reading

Holder = tuple[str, str]  # A pod's UID and a container's name.
SIZES = (16, 24, 32, 48, 64, MOST_CPUS)  # The smallest that will do is the quickest.


@dataclass(frozen=True)
class KeptCpus:
    """The node's CPUs that the clone has, in the order of their numbers there."""

    topology: Topology
    kept: Sequence[int]
    held: dict[Holder, Cpus]  # By the node's numbers.

    @cached_property
    def shape(self) -> Shape:
        cpus = dict(_cpus_of(self.topology))
        return Shape(tuple(cpus[number] for number in self.kept))

    def of(self, cpus: Cpus) -> Cpus:
        """Return the clone's numbers. A CPU that the node lacks becomes one that the clone lacks."""
        absent = [len(self.kept)] if cpus - self.topology.online else []
        return Cpus(place for place, number in enumerate(self.kept) if number in cpus).union(absent)


def reserved_by(settings: KubeletSettings, topology: Topology) -> Cpus:
    """Return the CPUs that stand for the reservation, under any policy."""
    try:
        return CpuChooser(topology, settings).reserved()
    except (Rejected, Unknown) as why:
        raise NotRun(f"it cannot tell which CPUs the kubelet reserves: {why}") from None


def keep_cpus(node: Reading, pods: dict[str, Object], settings: Sequence[KubeletSettings]) -> KeptCpus:
    """Return the fewest CPUs on which each container stands to the free cores and the NUMA nodes as on the node."""
    topology = node.topology
    reservations = [reserved_by(each, topology) for each in settings]
    held = _holdings(node, pods, reservations[0])
    marks = defaultdict(list)
    for mark, cpus in enumerate([*reservations, *held.values()]):
        for cpu in cpus:
            marks[cpu].append(mark)
    numbers, threads = zip(*_cpus_of(topology), strict=True)
    buildable, refusal = [], ""
    for size in SIZES:
        places = kept_cpus(Shape(threads), size, [tuple(marks[number]) for number in numbers])
        found = KeptCpus(topology, [numbers[place] for place in places], held)
        try:
            check_cpus(found.shape)
        except ValueError as error:
            refusal = str(error)
            continue
        buildable.append(found)
        if _relations(found, Cpus(found.kept), reservations) == _relations(found, topology.online, reservations):
            return found
    if not buildable:
        raise NotRun(f"the lab cannot give each of its pinned containers a core: {refusal}")
    return buildable[0]


def _cpus_of(topology: Topology) -> list[tuple[int, Cpu]]:
    """The caches are left out. They bear only on a choice of CPUs, and each stand-in gets those of its pod."""
    cores = topology.cores
    return sorted((cpu, Cpu(core.socket, 0, min(core.cpus), core.numa_node)) for core in cores for cpu in core.cpus)


def _holdings(node: Reading, pods: dict[str, Object], reserved: Cpus) -> dict[Holder, Cpus]:
    """Return the CPUs of each container that asks for whole ones. One that has none booked gets the next free ones."""
    booked = {(uid, name): cpus for uid in pods for name, cpus in node.assignments.get(uid, {}).items()}
    taken = reserved | union(booked.values())
    free: Iterator[int] = (cpu for core in node.topology.cores for cpu in sorted(core.cpus - taken))
    for uid, pod in pods.items():
        for claim in Applicant(pod).claims:
            if claim.cpus and (uid, claim.name) not in booked:
                own = Cpus(islice(free, claim.cpus)) if claim.role != "init" else Cpus()
                booked[uid, claim.name] = own or node.topology.lowest(claim.cpus)
    return booked


def _relations(found: KeptCpus, machine: Cpus, reservations: list[Cpus]) -> list[tuple[bool, int]]:
    """Say of each container whether it has more CPUs than are free, and how many NUMA nodes could hold them."""
    topology = found.topology
    beside_reserved = union(core.cpus for core in topology.cores if core.cpus & reservations[-1])
    free = len(machine - beside_reserved - union(found.held.values()))
    widths = list(accumulate(sorted(topology.share_by_numa_node(machine).values(), reverse=True)))
    counts = (len(cpus & machine) for cpus in found.held.values())
    return [(count > free, sum(count > width for width in widths)) for count in counts]
