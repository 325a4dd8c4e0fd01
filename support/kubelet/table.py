"""The kubelet settings that the suite may change: one row for each."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from support.errors import BadInput
from support.userfile import suggestion

SWITCH = {"true": True, "false": False}


@dataclass(frozen=True)
class Setting:
    """One kubelet setting. A scenario can require any that has `choices`: the planner sets, checks and restores it."""

    key: str  # In the kubelet's configuration file.
    flag: str  # The flag that would override the file.
    default: object = None
    choices: Mapping[str, object] = field(default_factory=dict)  # Each word that a scenario may use, and its value.
    # The field of KubeletRequirement, for a setting that has its own rules and its own line in reports.
    attribute: str | None = None

    def word_for(self, value: object) -> str:
        """Return a value as a scenario would state it."""
        return next((word for word, each in self.choices.items() if each == value), str(value))


def _words(text: str) -> dict[str, str]:
    return {word: word for word in text.split()}


SETTINGS = [
    Setting("cpuManagerPolicy", "cpu-manager-policy", "none", _words("static none"), "policy"),
    Setting("cpuCFSQuota", "cpu-cfs-quota", True, SWITCH, "quotas"),
    Setting(
        "topologyManagerPolicy",
        "topology-manager-policy",
        "none",
        _words("none best-effort restricted single-numa-node"),
        "topology_policy",
    ),
    Setting("topologyManagerScope", "topology-manager-scope", "container", _words("container pod"), "topology_scope"),
    Setting("memoryManagerPolicy", "memory-manager-policy", "None", _words("None Static"), "memory_policy"),
    Setting("cpuManagerPolicyOptions", "cpu-manager-policy-options"),
    Setting("topologyManagerPolicyOptions", "topology-manager-policy-options"),
    Setting("reservedSystemCPUs", "reserved-cpus", ""),
    Setting("kubeReserved", "kube-reserved"),
    Setting("systemReserved", "system-reserved"),
    Setting("kubeReservedCgroup", "kube-reserved-cgroup"),
    Setting("systemReservedCgroup", "system-reserved-cgroup"),
    Setting("enforceNodeAllocatable", "enforce-node-allocatable"),
    Setting("cpuCFSQuotaPeriod", "cpu-cfs-quota-period", "100ms"),
    Setting("reservedMemory", "reserved-memory"),
    Setting("evictionHard", "eviction-hard"),
]


def setting(key: str) -> Setting:
    """Return the row for a key. Raises BadInput if there is none, so that no change goes unchecked."""
    rows = {row.key: row for row in SETTINGS}
    if key not in rows:
        raise BadInput(f"the suite knows no kubelet setting {key}{suggestion(key, rows)}")
    return rows[key]
