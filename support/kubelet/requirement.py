"""The kubelet settings that a scenario requires, and the smallest change that satisfies them."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from support.cpu.cpulist import Cpus, format_list
from support.cpu.topology import Topology
from support.errors import BadInput, NodeLacks, NotRun
from support.kube.kinds import Object
from support.kubelet.settings import (
    BY_SOCKET,
    CLOSEST,
    MOST_NUMA_NODES,
    OPTIONS,
    QUOTA_GATE,
    RIVALS,
    STRICT_RESERVATION,
    KubeletSettings,
)
from support.kubelet.table import SETTINGS, setting
from support.quantities import quantity

BETA_GATE = "CPUManagerPolicyBetaOptions"
MASK_BITS = 64  # The kubelet keeps a set of NUMA nodes in one machine word.


@dataclass(frozen=True)
class KubeletRequirement:
    """The kubelet settings that a scenario requires. None means that any value will do."""

    policy: str | None = None
    options: dict[str, bool | None] = field(default_factory=dict)
    any_other_option: bool | None = None  # Unless true, requiring a policy turns off the options not named.
    reservation: Literal["list", "amount"] | Cpus | None = None
    quotas: bool | None = None
    quota_period: int | None = None
    quota_gate: bool | None = None
    topology_policy: str | None = None
    topology_scope: str | None = None
    memory_policy: str | None = None
    values: dict[str, object] = field(default_factory=dict)  # Settings in SETTINGS that have no field here, by key.
    gates: dict[str, bool] = field(default_factory=dict)
    prefers_closest: bool | None = None

    @classmethod
    def stating(cls, key: str, word: str) -> "KubeletRequirement":
        """Return the requirement that setting `key` has the value `word`. Raises BadInput if either is not allowed."""
        row = setting(key)
        if word not in row.choices:
            allowed = f"can be {', '.join(row.choices)}, not {word}" if row.choices else "cannot be stated by its key"
            raise BadInput(f"the kubelet setting {key} {allowed}")
        given: dict[str, Any] = (
            {row.attribute: row.choices[word]} if row.attribute else {"values": {key: row.choices[word]}}
        )
        return cls(**given, any_other_option=True if row.attribute == "policy" else None)

    def __or__(self, other: "KubeletRequirement") -> "KubeletRequirement":
        """Combine two requirements. Where they differ, `other` wins."""
        given = [(each.name, getattr(requirement, each.name)) for requirement in (self, other) for each in fields(self)]
        merged: dict[str, Any] = {name: value for name, value in given if value is not None}
        merged |= {name: getattr(self, name) | getattr(other, name) for name in ("options", "values", "gates")}
        return KubeletRequirement(**merged)

    def changes(self, settings: KubeletSettings, topology: Topology | None = None) -> Object:
        """Return a merge patch that makes the kubelet's configuration meet the requirement, empty if it already does.

        Raises NotRun if no kubelet could meet it on this node. Without `topology` the patch only shows what has to
        change, and must not be applied.
        """
        self._require_consistent()
        implied = replace(self, policy=self._policy, topology_policy=self._topology_policy(settings))
        wanted = {row.key: getattr(implied, row.attribute) for row in SETTINGS if row.attribute} | self.values
        changes: Object = {key: value for key, value in wanted.items() if value not in (None, settings.value(key))}
        parts = [
            self._options(settings),
            self._reservation(settings, min(topology.online) if topology else 0),
            self._quota(settings),
            {"featureGates": gates}
            if (gates := {n: on for n, on in self.gates.items() if on != settings.gate(n)})
            else {},
        ]
        if self.prefers_closest not in (None, settings.prefers_closest):
            parts.append({"topologyManagerPolicyOptions": {CLOSEST: "true" if self.prefers_closest else None}})
        if changes.get("memoryManagerPolicy") == "Static":
            parts.append(_reserved_memory(settings, topology.first_with_memory if topology else 0))
        for part in parts:
            changes |= {
                key: changes.get(key, {}) | value if isinstance(value, dict) else value for key, value in part.items()
            }
        if topology and changes:
            _require_suitable(topology, settings, settings.changed(changes))
        return changes

    @property
    def _turned_on(self) -> set[str]:
        return {name for name, on in self.options.items() if on}

    @property
    def _policy(self) -> str | None:
        """The required CPU policy. Turning an option on implies static, the only policy that takes options."""
        return self.policy or ("static" if self._turned_on else None)

    def _topology_policy(self, settings: KubeletSettings) -> str | None:
        in_the_way = BY_SOCKET in self._turned_on and {BY_SOCKET, settings.topology_policy} in RIVALS
        return self.topology_policy or ("none" if in_the_way else None)

    def _require_consistent(self) -> None:
        if self.policy == "none" and self._turned_on:
            raise NotRun(f"cannot have {min(self._turned_on)} under the CPU policy none: no kubelet can")
        for pair in RIVALS:
            if pair <= {self.topology_policy, *self._turned_on}:
                raise NotRun(f"cannot have both {' and '.join(sorted(pair))}: no kubelet can")
        if self.quota_period is not None and not 1000 <= self.quota_period <= 1_000_000:
            raise NotRun("cannot have a CPU quota period outside 1 ms to 1000 ms: no kubelet can")

    def _options(self, settings: KubeletSettings) -> Object:
        unnamed = None if self.any_other_option or not self.policy else False
        wanted = dict.fromkeys(sorted(settings.options), unnamed) | self.options
        named = {self.topology_policy, *self._turned_on}
        wanted |= {name: False for pair in RIVALS if pair & named for name in pair - named if name in wanted}
        always_strict = settings.partitioned and (self._policy or settings.policy) == "static"
        if always_strict and wanted.pop(STRICT_RESERVATION, unnamed) is False:
            raise NodeLacks(
                f"has workload partitioning, which acts as {STRICT_RESERVATION}, and the scenario needs it off"
            )
        flips = {name: on for name, on in wanted.items() if on not in (None, name in settings.options)}
        if self.policy == "none":
            flips = dict.fromkeys(settings.config.get("cpuManagerPolicyOptions") or {}, False)
        changes: Object = {}
        for name, on in flips.items():
            changes.setdefault("cpuManagerPolicyOptions", {})[name] = "true" if on else None
            if on and settings.minor < OPTIONS[name][0]:
                raise NodeLacks(f"has a kubelet older than 1.{OPTIONS[name][0]}, which brought {name}")
            if on and settings.minor < OPTIONS[name][1]:
                changes.setdefault("featureGates", {})["CPUManagerPolicyAlphaOptions"] = True
            elif on and settings.gate(BETA_GATE) is False:
                changes.setdefault("featureGates", {})[BETA_GATE] = True
        return changes

    def _reservation(self, settings: KubeletSettings, lowest_cpu: int) -> Object:
        if isinstance(self.reservation, frozenset):
            fits = settings.reserved_list == self.reservation
            return {} if fits else _reserved_list(self.reservation, settings)
        if self.reservation == "amount" and (settings.reserved_list or not settings.reserved_millicpus):
            return {
                "reservedSystemCPUs": None,
                "kubeReserved": {"cpu": "200m"},
                "systemReserved": {"cpu": None},
            }
        needs_any = self._policy == "static" and not settings.reserved_millicpus
        if needs_any or (self.reservation == "list" and not settings.reserved_list):
            return _reserved_list(frozenset({lowest_cpu}), settings)
        return {}

    def _quota(self, settings: KubeletSettings) -> Object:
        changes: Object = {}
        if self.quota_period not in (None, settings.quota_period):
            changes["cpuCFSQuotaPeriod"] = f"{(self.quota_period or 0) // 1000}ms"
            changes["featureGates"] = {"CustomCPUCFSQuotaPeriod": True}
        # A kubelet from before the gate is tested as it is: it would not start with a gate it does not know.
        if settings.minor >= 33 and self.quota_gate not in (None, settings.exempts_pinned_from_quota):
            if settings.minor >= 37:
                raise NodeLacks(f"has a kubelet in which {QUOTA_GATE} is locked on; it takes 1.36 or older")
            changes.setdefault("featureGates", {})[QUOTA_GATE] = self.quota_gate
        return changes


def _require_suitable(topology: Topology, before: KubeletSettings, after: KubeletSettings) -> None:
    """Raise NotRun if a kubelet that runs with `before` would not start with `after`, or would stall.

    A kubelet tries every subset of the NUMA nodes for each pod, so the suite never raises max-allowable-numa-nodes.
    """
    if after.topology_policy not in ("none", before.topology_policy):
        advice = " unless its policy option max-allowable-numa-nodes says more"
        _require_few_numa_nodes(topology, "topology manager", after.most_numa_nodes, advice)
    if after.memory_policy not in ("None", before.memory_policy):
        _require_few_numa_nodes(topology, "memory manager", MOST_NUMA_NODES, ", since it tries every subset of them")
    added = after.options - before.options
    if BY_SOCKET in added and topology.sockets > len(topology.cpus_by_numa_node):
        raise NotRun(f"has more sockets than NUMA nodes, and a kubelet refuses {BY_SOCKET} there")
    if STRICT_RESERVATION in after.options and after.reserved(topology) >= topology.online:
        raise NotRun(f"would have no CPU for pods under {STRICT_RESERVATION}")


def _require_few_numa_nodes(topology: Topology, manager: str, most: int, why: str) -> None:
    if (count := len(topology.numa_nodes)) > most:
        raise NotRun(
            f"has {count} NUMA nodes, counting those without CPUs, and the {manager} is for at most {most}{why}"
        )
    if (highest := max(topology.numa_nodes)) >= MASK_BITS:
        raise NotRun(f"has a NUMA node numbered {highest}, and the {manager} knows only 0 to {MASK_BITS - 1}")


def _reserved_list(cpus: Cpus, settings: KubeletSettings) -> Object:
    """Return the patch that reserves these CPUs by list.

    It also clears the reserved cgroups, which EKS sets: a kubelet refuses them together with a list.
    """
    changes: Object = {key: None for key in ("kubeReservedCgroup", "systemReservedCgroup") if settings.config.get(key)}
    enforced = settings.config.get("enforceNodeAllocatable") or []
    if any("reserved" in each for each in enforced):
        changes["enforceNodeAllocatable"] = [each for each in enforced if "reserved" not in each]
    return changes | {"reservedSystemCPUs": format_list(cpus)}


def _reserved_memory(settings: KubeletSettings, numa_node: int) -> Object:
    """Return the patch that sets `reservedMemory`, which the static memory manager requires.

    It must equal, in whole bytes, the memory that the other settings hold back. The manager does not round those, so an
    amount such as 1.1Gi is rounded up in its own setting.
    """
    changes: Object = {}
    total = 0
    for key, name in (("kubeReserved", "memory"), ("systemReserved", "memory"), ("evictionHard", "memory.available")):
        amount = (settings.config.get(key) or {}).get(name, "0")
        if key == "evictionHard" and (amount.endswith("%") or not quantity(amount)):
            amount = "100Mi"
            changes[key] = {name: amount}
        whole = math.ceil(quantity(amount))
        if whole != quantity(amount):
            changes[key] = {name: str(whole)}
        total += whole
    return changes | {"reservedMemory": [{"numaNode": numa_node, "limits": {"memory": str(total)}}]}
