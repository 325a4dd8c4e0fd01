"""A generated scenario as plain data: the kubelet's settings, and a sequence of operations."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

from nodespec.explorer.phrases import Line, Phrase
from support.cpu.cpulist import counted
from support.kube.requests import effective_request
from support.kubelet.settings import REJECTING, KubeletSettings
from support.workloads.pod_table import ROLES

COLUMNS = ("name", "kind", "cpu", "memory", "huge pages", "devices")
INIT, SIDECAR, APP = "init container", "sidecar", "container"


@dataclass(frozen=True)
class Configuration:
    """The kubelet's settings, as far as a trial states them."""

    policy: str = "static"
    options: frozenset[str] = frozenset()
    reservation: str | None = None  # `amount`, or a key of RESERVATIONS. None is the node's own.
    topology_policy: str = "none"
    scope: str = "container"
    memory_policy: str = "None"

    @classmethod
    def of(cls, settings: KubeletSettings) -> "Configuration":
        topology = settings.topology_policy, settings.topology_scope
        return cls(settings.policy, settings.options, None, *topology, settings.memory_policy)

    def givens(self) -> Iterator[Line]:
        yield Phrase.CPU_POLICY.line(policy=self.policy)
        yield from (Phrase.OPTION.line(option=option) for option in sorted(self.options))
        if self.reservation:
            phrase = Phrase.RESERVED_BY_AMOUNT if self.reservation == "amount" else Phrase.RESERVED_BY_LIST
            yield phrase.line(reservation=self.reservation)
        yield Phrase.TOPOLOGY_POLICY.line(topology_policy=self.topology_policy)
        yield Phrase.SCOPE.line(scope=self.scope)
        yield Phrase.MEMORY_POLICY.line(memory_policy=self.memory_policy)

    @property
    def traits(self) -> frozenset[str]:
        had = {
            "CPU policy none": self.policy == "none",
            f"reservation: {self.reservation}": self.reservation is not None,
            "best-effort": self.topology_policy == "best-effort",
            "a topology policy that rejects": self.topology_policy in REJECTING,
            "pod scope": self.scope == "pod",
            "static memory manager": self.memory_policy == "Static",
        }
        return self.options | {name for name, has in had.items() if has}


@dataclass(frozen=True)
class Row:
    """One container of a generated pod. With no CPUs it asks for a part of one, and so is not pinned."""

    name: str
    kind: str = APP
    cpus: int = 0
    memory: int = 0  # In MiB. 0 is the usual, small amount.
    huge_pages: int = 0
    devices: int = 0

    def cells(self, qos: str) -> list[str]:
        cpu = "100m to 200m of CPU" if qos == "burstable" else counted(self.cpus) if self.cpus else "100m of CPU"
        pages = counted(self.huge_pages, "page")
        amounts = zip((f"{self.memory}Mi", pages, str(self.devices)), astuple(self)[3:], strict=True)
        return [self.name, self.kind, cpu, *(text if amount else "" for text, amount in amounts)]


@dataclass(frozen=True)
class Start:
    """Creates a pod. Its last row is a plain container."""

    qos: str
    rows: tuple[Row, ...]

    @property
    def traits(self) -> frozenset[str]:
        apps = [row for row in self.rows if row.kind == APP]
        had = {
            "several containers": len(apps) > 1,
            "pinned container": any(row.cpus for row in self.rows),
            "shared container": not all(row.cpus for row in apps),
            "memory": any(row.memory for row in self.rows),
            "huge pages": any(row.huge_pages for row in self.rows),
            "device": any(row.devices for row in self.rows),
        }
        return frozenset({name for name, has in had.items() if has} | {row.kind for row in self.rows} - {APP})

    @property
    def millicpus(self) -> int:
        """What the pod counts for in the node's allocatable CPU."""
        return int(effective_request((ROLES[row.kind], row.cpus * 1000 or 100) for row in self.rows))

    def step(self) -> Line:
        rows = [COLUMNS, *(row.cells(self.qos) for row in self.rows)]
        columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        table = "".join(f"\n  | {' | '.join(row)} |" for row in zip(*padded, strict=True))
        return Phrase.START.line(qos=self.qos, table=table)


@dataclass(frozen=True)
class Delete:
    """Deletes the pod that has this container, if it was admitted."""

    container: str
    traits = frozenset({"deletion"})


@dataclass(frozen=True)
class Resize:
    """Gives a pinned container this many CPUs, or a burstable one a limit of as many times 200m, plus 100m."""

    container: str
    size: int
    traits = frozenset({"resize"})


@dataclass(frozen=True)
class Restart:
    """Restarts the kubelet."""

    traits = frozenset({"restart"})


Operation = Start | Delete | Resize | Restart


@dataclass(frozen=True)
class Trial:
    """One generated scenario. Coverage, duplicates and known faults are all told by its traits."""

    configuration: Configuration
    operations: tuple[Operation, ...]

    @property
    def operation_traits(self) -> frozenset[str]:
        return frozenset().union(*(each.traits for each in self.operations))

    @property
    def traits(self) -> frozenset[str]:
        return self.configuration.traits | self.operation_traits

    @property
    def can_wait(self) -> bool:
        """Whether its pods may merely wait. A restarted kubelet keeps only a running pod's devices."""
        return "resize" not in self.operation_traits and not {"device", "restart"} <= self.operation_traits
