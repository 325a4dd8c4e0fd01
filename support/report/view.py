"""The picture of a node that `nodespec show` prints and a report keeps. Sizes are in bytes, and shares from 0 to 1."""

from typing import Literal

from pydantic import BaseModel

from support.cpu.picture import CpuMap


class UseView(BaseModel):
    """A share of a pinned CPU's time. `threads` and `processes` are those of the container that has the CPU."""

    kind: Literal["threads", "processes", "other", "interrupts", "softirq", "hypervisor", "idle", "unexplained"]
    name: str
    share: float


class WaitsView(BaseModel):
    """What a container waited for, summed over its threads. Unless `measured`, the last three are upper bounds."""

    cpu: float
    quota: float
    reclaim: float
    swap: float
    io: float
    measured: bool


class CpuView(BaseModel):
    """An online CPU. Its core and its L3 cache are named by their lowest CPU."""

    number: int
    core: int
    l3: int
    socket: int
    numa_node: int
    busy: float | None = None
    time: list[UseView] = []  # Of a pinned CPU.


class HugePagesView(BaseModel):
    """A NUMA node's count of huge pages of one size."""

    total: int
    free: int


class DeviceView(BaseModel):
    """A PCI device."""

    address: str
    kind: str
    id: str  # vendor:device
    driver: str
    numa_node: int | None


class NumaView(BaseModel):
    """A NUMA node's memory."""

    number: int
    memory: int = 0
    free: int = 0
    huge_pages: dict[str, HugePagesView] = {}  # By resource name.


class ContainerView(BaseModel):
    """A container that is pinned, was throttled during the sample, or belongs to the pod that was asked about."""

    name: str
    pinned: bool
    pinned_by: str | None = None
    cpus: list[int]
    shared_cpus: list[int] = []  # Those that a pinned one has beside its own.
    memory_nodes: list[int]
    remote_pages: float | None = None
    quota: float | None = None  # In CPUs.
    throttled_periods: int = 0  # Since it started.
    devices: list[str] = []
    waited: WaitsView | None = None


class Visitors(BaseModel):
    """Those of one kind that may run on the same CPUs."""

    kind: Literal["container", "sandbox", "stray", "host", "kernel", "interrupt"]
    cpus: list[int]
    names: list[str]


class ThreadView(BaseModel):
    """A thread that ran during the sample, and the CPU on which it did so last."""

    cpu: int
    owner: str
    name: str
    id: int
    ran: float
    waited: float
    real_time: str | None = None


class InterruptView(BaseModel):
    """An interrupt that came during the sample, with its count on each CPU."""

    id: str
    name: str
    counts: dict[int, int]


class CauseView(BaseModel):
    """One finding of the audit."""

    behaviour: str
    kind: str
    offender: str
    victims: list[str]
    evidence: str
    remedy: str
    lost: float = 0  # The share of one CPU's time that it, or a symptom of it, was seen to cost.
    symptoms: list[str] = []


class NodeView(BaseModel):
    """One node. If `pod` is set, what may run and what did run is limited to that pod's CPUs."""

    name: str
    pod: str | None = None
    versions: dict[str, str] = {}
    kubelet: dict[str, str] = {}
    kernel_arguments: list[str] = []
    cpus: list[CpuView]
    offline_cpus: list[int] = []
    cpu_map: CpuMap
    numa_nodes: list[NumaView] = []
    devices: list[DeviceView] = []
    containers: list[ContainerView] = []
    may_run: list[Visitors] = []
    sample_seconds: float | None = None
    traced: bool = False
    threads: list[ThreadView] = []  # The busiest first.
    interrupts: list[InterruptView] = []
    findings: list[CauseView] = []  # The worst first.
    notes: list[str] = []
    unread: list[str] = []


class Views(BaseModel):
    """The output of `nodespec show -o json`."""

    format: Literal[1]
    nodes: list[NodeView]
    problems: list[str] = []  # Such as a node that could not be read.
