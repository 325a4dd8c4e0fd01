"""What a generator may ask of a node."""

from contextlib import suppress
from dataclasses import dataclass

from nodespec.explorer.trial import Configuration
from support.cpu.topology import Topology
from support.engine.needs import Candidate
from support.errors import NotRun
from support.kubelet.settings import OPTIONS
from support.subjects.resize.needs import RESIZES
from support.workloads.hardware import RESERVATIONS
from support.workloads.supplies import Devices, HugePages, Memory


@dataclass(frozen=True)
class Machine:
    """A node's sizes and limits. Memory, huge pages and devices are those of its smallest NUMA node that has any."""

    topology: Topology
    free: int  # The CPUs that a pod could pin under its own settings.
    memory: int  # In MiB.
    huge_pages: int = 0
    devices: int = 0
    options: tuple[str, ...] = ()  # The policy options that its kubelet knows.
    resizes: bool = False
    fixed: Configuration | None = None  # Its own settings, if they are not to be changed.
    most_cpus: int | None = None  # That a whole trial may pin, if the node is not disposable.
    most_millicpus: int | None = None  # That it may request, likewise.

    @property
    def disposable(self) -> bool:
        return self.most_cpus is None

    def free_under(self, configuration: Configuration) -> int:
        """Return how many CPUs the reservation leaves."""
        if configuration.reservation is None:
            return self.free
        by_list = RESERVATIONS.get(configuration.reservation)
        return len(self.topology.online) - (len(by_list(self.topology)) if by_list else 1)


def machine_of(candidate: Candidate) -> Machine:
    target, settings, unrequested = candidate.target, candidate.settings, candidate.capacity.unrequested

    def least(kind: type[Memory | HugePages | Devices]) -> int:
        with suppress(NotRun):
            supply = kind(candidate)
            return min(filter(None, supply.by_numa_node().values()), default=0) // supply.unit
        return 0

    return Machine(
        target.topology,
        free=candidate.capacity.admissible,
        memory=least(Memory) * Memory.unit // 2**20,
        huge_pages=least(HugePages),
        devices=least(Devices),
        options=tuple(name for name, (since, _) in OPTIONS.items() if since <= settings.minor),
        resizes=RESIZES.present(candidate),
        fixed=Configuration.of(settings) if candidate.run.settings.as_is or not target.disposable else None,
        most_cpus=None if target.disposable else len(candidate.capacity.free) // 2,
        most_millicpus=None if target.disposable or unrequested is None else unrequested // 2,
    )
