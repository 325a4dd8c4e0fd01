"""The lab's options."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lab.shape.model import Shape, regular
from lab.shape.scaling import scaled
from support.kube.versions import parse_version

FIRST_WITH_DRA = (1, 34)
USUAL_CARDS = (0, 0, 0, 1, 1, 1, 1)  # The device plugin has the first two of each NUMA node, and DRA the rest.
REGULAR = ("sockets", "cores", "threads", "numa_nodes", "small_cores", "l3_caches", "siblings")  # --like replaces them.


@dataclass(frozen=True)
class Options:
    """The hardware and software that a user has chosen for the lab."""

    nodes: int = 2
    sockets: int = 2
    cores: int = 3
    threads: int = 2
    numa_nodes: int = 2
    memory: int = 4096  # MiB for each node
    kubernetes: str = "1.34.3"
    next_kubelet: str | None = None
    binaries: Path | None = None
    images: Path | None = None
    pull: bool = False
    registry: str | None = None
    feature_gates: dict[str, bool] = field(default_factory=dict)
    kubelet_config: dict[str, Any] = field(default_factory=dict)
    runtime: str = "runc"
    cgroup_driver: str = "systemd"
    accelerator: str = "auto"
    boot: bool = False
    kubernetes_mirror: str | None = None
    like: Shape | None = None  # At its real size.
    max_cpus: int = 16
    small_cores: int = 0
    l3_caches: int = 1
    siblings: str = "adjacent"
    offline_cpus: tuple[int, ...] = ()
    cpuless_numa_nodes: int = 0
    numa_distances: tuple[tuple[int, ...], ...] = ()
    hugepages: dict[str, int] = field(default_factory=lambda: {"2M": 16})  # For each NUMA node, by page size.
    pci_devices: tuple[int, ...] = ()  # The NUMA node of each.
    kernel_args: str = ""
    isolated: bool = False
    system: str = "debian-13"
    real_time: bool = False
    rt_tests: bool = False
    gvisor: bool = False
    devices: bool = False
    without: tuple[str, ...] = ()  # Keys of catalog.OPTIONAL.
    runner: bool = False
    cri: str = "containerd"
    crio_version: str | None = None
    crio_mirror: str | None = None
    kubeadm: bool = False
    supervised_kubelet: bool = False

    @property
    def cpus(self) -> int:
        return self.sockets * self.cores * self.threads

    @cached_property
    def shape(self) -> Shape:
        """The CPUs and NUMA nodes that each node gets."""
        counts = (self.sockets, self.cores, self.threads, self.numa_nodes, self.small_cores, self.l3_caches)
        shape = scaled(self.like, self.max_cpus) if self.like else regular(*counts, self.siblings == "split")
        cpuless = shape.cpuless_numa_nodes + self.cpuless_numa_nodes
        return replace(shape, cpuless_numa_nodes=cpuless).with_offline(self.offline_cpus)

    @property
    def cards(self) -> tuple[int, ...]:
        """The NUMA node of each network card."""
        usual = tuple(min(node, self.shape.numa_nodes - 1) for node in USUAL_CARDS)
        return self.pci_devices or (usual if self.devices else ())

    @property
    def kubelet_unit(self) -> str:
        """The systemd unit in which the kubelet runs."""
        return "lab-agent.service" if self.supervised_kubelet else "kubelet.service"

    @property
    def control_plane_release(self) -> str:
        """A kubelet must not be newer than its API server."""
        return max(self.kubernetes, self.next_kubelet or self.kubernetes, key=parse_version)

    @property
    def has_dra(self) -> bool:
        return parse_version(self.kubernetes) >= FIRST_WITH_DRA


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
