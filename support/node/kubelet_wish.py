"""The kubelet settings that a scenario asks for, and the least change that grants them."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from support.cluster.kinds import Object
from support.cpu.cpulist import Cpus, format_list
from support.errors import NotRun
from support.node.kubelet_settings import OPTIONS, QUOTA_GATE, RIVALS, KubeletSettings
from support.quantities import quantity


@dataclass(frozen=True)
class KubeletWish:
    """None means that the scenario does not care."""

    policy: str | None = None
    options: dict[str, bool | None] = field(default_factory=dict)
    any_other_option: bool | None = None  # Without this, a wish for a policy turns unnamed options off.
    reservation: Literal["list", "amount"] | Cpus | None = None
    quotas: bool | None = None
    quota_period: int | None = None
    quota_gate: bool | None = None
    topology_policy: str | None = None
    topology_scope: str | None = None
    memory_policy: str | None = None

    def __or__(self, other: "KubeletWish") -> "KubeletWish":
        """Both wishes; where they differ, the second."""
        given = [(each.name, getattr(wish, each.name)) for wish in (self, other) for each in fields(self)]
        merged: dict[str, Any] = {name: value for name, value in given if value is not None}
        merged["options"] = self.options | other.options
        return KubeletWish(**merged)

    def changes(self, settings: KubeletSettings) -> Object:
        """A merge patch for the kubelet's configuration, which is empty if the settings fit as they are."""
        changes: Object = {}
        for key, wanted, present in (
            ("cpuManagerPolicy", self.policy, settings.policy),
            ("cpuCFSQuota", self.quotas, settings.enforces_quotas),
            ("topologyManagerPolicy", self.topology_policy, settings.topology_policy),
            ("topologyManagerScope", self.topology_scope, settings.topology_scope),
            ("memoryManagerPolicy", self.memory_policy, settings.memory_policy),
        ):
            if wanted not in (None, present):
                changes[key] = wanted
        if changes.get("memoryManagerPolicy") == "Static":
            changes |= _reserved_memory(settings)
        gates: dict[str, bool] = {}
        for more in (self._options(settings), self._reservation(settings), self._quota(settings)):
            gates |= more.pop("featureGates", {})
            changes |= more
        return changes | ({"featureGates": gates} if gates else {})

    def _options(self, settings: KubeletSettings) -> Object:
        unnamed = None if self.any_other_option or not self.policy else False
        wanted = dict.fromkeys(sorted(settings.options), unnamed) | self.options
        named = {self.topology_policy, *(name for name, on in self.options.items() if on)}
        wanted |= {name: False for pair in RIVALS if pair & named for name in pair - named if name in wanted}
        flips = {name: on for name, on in wanted.items() if on not in (None, name in settings.options)}
        if self.policy == "none":
            flips = dict.fromkeys(settings.config.get("cpuManagerPolicyOptions") or {}, False)
        changes: Object = {}
        for name, on in flips.items():
            changes.setdefault("cpuManagerPolicyOptions", {})[name] = "true" if on else None
            if on and settings.minor < OPTIONS[name][0]:
                raise NotRun(f"has a kubelet older than 1.{OPTIONS[name][0]}, which brought {name}")
            if on and settings.minor < OPTIONS[name][1]:
                changes["featureGates"] = {"CPUManagerPolicyAlphaOptions": True}
        return changes

    def _reservation(self, settings: KubeletSettings) -> Object:
        if isinstance(self.reservation, frozenset):
            fits = settings.reserved_list == self.reservation
            return {} if fits else _reserved_list(self.reservation, settings)
        if self.reservation == "amount" and (settings.reserved_list or not settings.reserved_millicpus):
            return {
                "reservedSystemCPUs": None,
                "kubeReserved": {"cpu": "200m"},
                "systemReserved": {"cpu": None},
            }
        needs_any = self.policy == "static" and not settings.reserved_millicpus
        if needs_any or (self.reservation == "list" and not settings.reserved_list):
            return _reserved_list(frozenset({0}), settings)
        return {}

    def _quota(self, settings: KubeletSettings) -> Object:
        changes: Object = {"featureGates": {}}
        if self.quota_period not in (None, settings.quota_period):
            changes["cpuCFSQuotaPeriod"] = f"{(self.quota_period or 0) // 1000}ms"
            changes["featureGates"]["CustomCPUCFSQuotaPeriod"] = True
        # A kubelet from before the gate is tested as it is: it would not start with a gate it does not know.
        if settings.minor >= 33 and self.quota_gate not in (None, settings.exempts_pinned_from_quota):
            if settings.minor >= 37:
                raise NotRun(f"has a kubelet in which {QUOTA_GATE} is locked on; it takes 1.36 or older")
            changes["featureGates"][QUOTA_GATE] = self.quota_gate
        return changes


def _reserved_list(cpus: Cpus, settings: KubeletSettings) -> Object:
    """A kubelet refuses a list beside a cgroup for its reservations, which EKS names."""
    changes: Object = {key: None for key in ("kubeReservedCgroup", "systemReservedCgroup") if settings.config.get(key)}
    enforced = settings.config.get("enforceNodeAllocatable") or []
    if any("reserved" in each for each in enforced):
        changes["enforceNodeAllocatable"] = [each for each in enforced if "reserved" not in each]
    return changes | {"reservedSystemCPUs": format_list(cpus)}


def _reserved_memory(settings: KubeletSettings) -> Object:
    """The static memory manager wants to be told, exactly, what the other settings hold back."""
    config = settings.config
    threshold = (config.get("evictionHard") or {}).get("memory.available", "0")
    changes: Object = {}
    if threshold.endswith("%") or not quantity(threshold):
        threshold = "100Mi"
        changes["evictionHard"] = {"memory.available": threshold}
    reserved = [(config.get(key) or {}).get("memory", 0) for key in ("kubeReserved", "systemReserved")]
    total = sum(map(quantity, reserved), quantity(threshold)).normalize()  # 1.1Gi is not a whole number of bytes.
    return changes | {"reservedMemory": [{"numaNode": 0, "limits": {"memory": f"{total:f}"}}]}
