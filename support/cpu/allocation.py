"""The CPUs, memory nodes and quotas that a node's containers have, according to its kernel."""

from dataclasses import dataclass, field, fields
from functools import cached_property

from support.cpu.cpulist import Cpus, union
from support.cpu.topology import Topology


@dataclass(frozen=True)
class Quota:
    """A CFS quota: microseconds of CPU time in each period, and the cgroup that imposes it."""

    runtime: int
    period: int
    cgroup: str = ""

    @property
    def share(self) -> float:
        return self.runtime / self.period

    def __str__(self) -> str:
        return f"a quota of {self.runtime} µs in each {self.period} µs"


@dataclass(frozen=True)
class CgroupState:
    """One container's cpuset, affinity, quotas and CPU usage, read from its cgroups and processes."""

    cpus: Cpus
    affinity: Cpus  # The union over all its processes.
    memory_nodes: frozenset[int] = frozenset()
    quota: Quota | None = None
    pod_quota: Quota | None = None
    throttled_periods: int = 0
    cpu_microseconds: int = 0
    pod_cpus: Cpus | None = field(default=None, compare=False)  # The cpuset of its pod's cgroup: an upper bound.
    memory_limit: int | None = None  # In bytes.
    pod_memory_limit: int | None = None
    cpuset_folder: str = field(default="", compare=False)


@dataclass(frozen=True)
class RunningContainer:
    """A running container of a pod, with its cgroup state."""

    name: str
    cgroup: CgroupState
    pinned: bool  # According to the kubelet's allocation, whatever its cgroup state shows.
    ours: bool = True
    checkpointed: Cpus | None = None  # Its CPUs in the kubelet's checkpoint.
    id: str = field(default="", compare=False)
    pod_uid: str = field(default="", compare=False)  # As the kubelet knows it.
    millicpus: int | None = field(default=None, compare=False)  # The CPU request that the kubelet has accepted.

    @property
    def checkpoint_key(self) -> tuple[str, str]:
        """Its pod's uid and its own name, by which the kubelet's checkpoints list it."""
        return self.pod_uid, self.name.rpartition("/")[2]


@dataclass(frozen=True)
class Unexamined:
    """A container that should be running, but for which no process was found on the node."""

    name: str
    reason: str
    pinned: bool
    ours: bool = False
    running: bool = False  # According to the pod's status.


@dataclass(frozen=True)
class NodeSnapshot:
    """A node's CPUs and all its containers at one moment."""

    node: str
    topology: Topology
    reserved: Cpus
    containers: tuple[RunningContainer, ...]
    held_by_others: Cpus = frozenset()  # Pinned to other people's containers, even those not running.
    reserved_by_list: bool = True  # Otherwise the kubelet chose which CPUs, and promises only how many.
    unexamined: tuple[Unexamined, ...] = ()

    def as_snapshot(self) -> "NodeSnapshot":
        """Return these fields alone, without what a subclass holds."""
        return NodeSnapshot(**{each.name: getattr(self, each.name) for each in fields(NodeSnapshot)})

    @cached_property
    def pinned(self) -> Cpus:
        return self.held_by_others | union(container.cgroup.cpus for container in self.containers if container.pinned)

    @cached_property
    def unreserved_pool(self) -> Cpus:
        """The CPUs that are neither reserved nor pinned: the shared pool under strict reservation."""
        return self.topology.online - self.reserved - self.pinned


@dataclass(frozen=True)
class Allocation:
    """One container together with the snapshot of its node. This is the input of the CPU matchers."""

    container: RunningContainer
    snapshot: NodeSnapshot
    from_manifest: bool = False  # The run has started it, but it runs the user's program.

    @property
    def title(self) -> str:
        return f"{self.container.name} on {self.snapshot.node}"

    @property
    def cpus(self) -> Cpus:
        return self.container.cgroup.cpus

    @property
    def affinity(self) -> Cpus:
        """The processes' CPU affinity, without the offline or absent CPUs that the kernel's mask may also name."""
        return self.container.cgroup.affinity & (self.topology.online | self.cpus)

    @property
    def may_bind_threads(self) -> bool:
        """Whether its program may narrow its own affinity, as DPDK does. The suite's own programs never do."""
        return self.from_manifest or not self.container.ours

    @property
    def topology(self) -> Topology:
        return self.snapshot.topology

    @property
    def neighbours(self) -> list[RunningContainer]:
        return [container for container in self.snapshot.containers if container is not self.container]
