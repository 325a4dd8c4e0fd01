"""A kubelet's effective settings, and which of them its version knows."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from support.cpu.cpulist import Cpus, parse_list
from support.cpu.topology import Topology
from support.kube.kinds import Object
from support.kube.nodes import has_workload_partitioning, versions_of
from support.kube.patches import merge_patch
from support.kube.versions import Version, parse_version
from support.kubelet.defaults import defaults
from support.kubelet.releases import releases
from support.kubelet.table import SETTINGS, setting
from support.quantities import millis, quantity, seconds

NEVER = 10_000

QUOTA_GATE = "DisableCPUQuotaWithExclusiveCPUs"
WHOLE_CORES = "full-pcpus-only"
STRICT_RESERVATION = "strict-cpu-reservation"
BY_SOCKET = "align-by-socket"
CLOSEST = "prefer-closest-numa-nodes"
REJECTING = ("restricted", "single-numa-node")  # The topology policies that reject a pod which they cannot align.
MOST_NUMA_NODES = 8  # The topology manager's default limit.

# The minor version of Kubernetes 1.x that brought each option, and the one in which it left alpha.
OPTIONS = {
    WHOLE_CORES: (22, 23),
    "distribute-cpus-across-numa": (23, 33),
    BY_SOCKET: (25, NEVER),
    "distribute-cpus-across-cores": (31, NEVER),
    STRICT_RESERVATION: (32, 33),
    "prefer-align-cpus-by-uncorecache": (32, 34),
}
# Pairs of settings that conflict: a kubelet will not start with both.
RIVALS = (
    {"distribute-cpus-across-cores", WHOLE_CORES},
    {"distribute-cpus-across-cores", "distribute-cpus-across-numa"},
    {"distribute-cpus-across-cores", "prefer-align-cpus-by-uncorecache"},
    {"distribute-cpus-across-numa", "prefer-align-cpus-by-uncorecache"},
    {BY_SOCKET, "single-numa-node"},
)


@dataclass(frozen=True)
class KubeletSettings:
    """A kubelet's effective configuration and its version."""

    config: Object  # As /configz gives it.
    version: Version
    partitioned: bool = False  # By OpenShift's workload partitioning, which /configz does not show.

    @classmethod
    def of(cls, node: Object, config: Object) -> "KubeletSettings":
        return cls(config, parse_version(versions_of(node)["kubelet"]), has_workload_partitioning(node))

    @property
    def minor(self) -> int:
        return self.version[1]

    @property
    def policy(self) -> str:
        return str(self.value("cpuManagerPolicy"))

    @property
    def options(self) -> frozenset[str]:
        """The policy options in effect. Workload partitioning has the effect of a strict reservation."""
        on = self._turned_on("cpuManagerPolicyOptions")
        return on | {STRICT_RESERVATION} if self.partitioned and self.policy == "static" else on

    @property
    def reserved_list(self) -> Cpus:
        return parse_list(self.value("reservedSystemCPUs"))

    @property
    def reserved_millicpus(self) -> int:
        return len(self.reserved_list) * 1000 or sum(map(millis, self._held_back("cpu")))

    def held_back(self, resource: str) -> Decimal:
        """Return what kubeReserved and systemReserved keep from pods."""
        return sum(map(quantity, self._held_back(resource)), Decimal(0))

    def _held_back(self, resource: str) -> list[Any]:
        return [(self.config.get(key) or {}).get(resource, 0) for key in ("kubeReserved", "systemReserved")]

    def threshold(self, resource: str, capacity: Decimal, kind: str = "evictionHard") -> Decimal:
        """Return how much memory or ephemeral storage must stay free, or pods are evicted."""
        signal = "memory.available" if resource == "memory" else "nodefs.available"
        text = (self.config.get(kind) or {}).get(signal, "0%")
        if not text.endswith("%"):
            return quantity(text)
        return Decimal(0 if text == "100%" else int(capacity * Decimal(text[:-1]) / 100))

    def reserved_memory(self, numa_node: int, resource: str) -> int:
        """Return the bytes of memory or huge pages that reservedMemory keeps on a NUMA node. A file may leave out 0."""
        here = (each for each in self.config.get("reservedMemory") or [] if (each.get("numaNode") or 0) == numa_node)
        return sum(int(quantity((each.get("limits") or {}).get(resource, 0))) for each in here)

    @property
    def topology_policy(self) -> str:
        return str(self.value("topologyManagerPolicy"))

    @property
    def topology_scope(self) -> str:
        return str(self.value("topologyManagerScope"))

    @property
    def prefers_closest(self) -> bool:
        return CLOSEST in self._turned_on("topologyManagerPolicyOptions")

    def _turned_on(self, key: str) -> frozenset[str]:
        given = self.config.get(key) or {}
        return frozenset(name for name, value in given.items() if value.lower() in ("true", "t", "1"))

    @property
    def most_numa_nodes(self) -> int:
        options = self.config.get("topologyManagerPolicyOptions") or {}
        return int(options.get("max-allowable-numa-nodes", MOST_NUMA_NODES))

    @property
    def memory_policy(self) -> str:
        return str(self.value("memoryManagerPolicy"))

    @property
    def reconcile_seconds(self) -> float:
        return seconds(self.config.get("cpuManagerReconcilePeriod", "10s"))

    @property
    def enforces_quotas(self) -> bool:
        return bool(self.value("cpuCFSQuota"))

    @property
    def quota_period(self) -> int:
        """The CFS quota period, in microseconds."""
        return round(seconds(self.value("cpuCFSQuotaPeriod")) * 1_000_000)

    @property
    def exempts_pinned_from_quota(self) -> bool:
        return self.minor >= 33 and self.gate(QUOTA_GATE) is not False

    def value(self, key: str) -> Any:
        """Return the value of a setting that is listed in SETTINGS, or its default."""
        return self.config.get(key, setting(key).default)

    def effective(self, key: str) -> Any:
        """Return the value of a setting that defaults.py lists, or its default in this release."""
        return self.config.get(key, defaults(self.version[1])[key])

    def is_on(self, name: str) -> bool | None:
        """Return whether a feature gate is on, or None if that depends on a default which is not known."""
        if (stated := self.gate(name)) is not None:
            return stated
        release, group = (
            releases().get(self.minor),
            self.gate("AllAlpha") is not None or self.gate("AllBeta") is not None,
        )
        return release.default(name) if release and not group else None

    def gate(self, name: str) -> bool | None:
        """Return whether the configuration turns a feature gate on, or None if it leaves the default."""
        gates: dict[str, bool] = self.config.get("featureGates") or {}
        return gates.get(name)

    def reserved(self, topology: Topology) -> Cpus:
        if self.policy != "static":
            return frozenset()
        return self.reserved_list or topology.lowest(math.ceil(self.reserved_millicpus / 1000))

    def changed(self, changes: dict[str, Any]) -> "KubeletSettings":
        return replace(self, config=merge_patch(self.config, changes))

    def summary(self) -> dict[str, str]:
        """Return the settings that scenarios depend on, as text. The rest are left out, since they may hold secrets."""
        gates = sorted((self.config.get("featureGates") or {}).items())
        plain = {row.key: row.word_for(self.value(row.key)) for row in SETTINGS if row.choices and not row.attribute}
        return (
            {
                "CPU policy": self.policy,
                "CPU policy options": ", ".join(sorted(self.options)) or "none",
                "reserved CPUs": self.config.get("reservedSystemCPUs") or f"{self.reserved_millicpus}m",
                "reconcile period": f"{self.reconcile_seconds:g}s",
                "CPU quota period": f"{self.quota_period / 1000:g}ms" if self.enforces_quotas else "no quotas",
                "topology policy": f"{self.topology_policy} (scope {self.topology_scope})"
                + (f" with {CLOSEST}" if self.prefers_closest else ""),
                "memory policy": self.memory_policy,
                "feature gates": ", ".join(f"{name}={str(on).lower()}" for name, on in gates) or "defaults",
            }
            | plain
            | ({"workload partitioning": "on"} if self.partitioned else {})
        )
