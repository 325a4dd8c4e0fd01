"""Which changes of a kubelet's settings have a known effect on its start and on its running pods."""

from typing import Any

from support.kubelet.settings import KubeletSettings
from support.quantities import quantity, seconds

Keys = tuple[str, ...]

# With any value that passes validation.py, the kubelet starts and leaves the running pods alone.
_HARMLESS = frozenset(
    """clusterDNS clusterDomain containerLogMaxFiles containerLogMaxSize containerLogMaxWorkers
    containerLogMonitorInterval cpuCFSQuota cpuCFSQuotaPeriod enableContentionProfiling enableDebugFlagsHandler
    enableProfilingHandler eventBurst eventRecordQPS evictionMaxPodGracePeriod evictionSoftGracePeriod hairpinMode
    imageGCHighThresholdPercent imageGCLowThresholdPercent imageMaximumGCAge kubeAPIBurst kubeAPIQPS
    logging.verbosity maxParallelImagePulls mergeDefaultEvictionSettings nodeStatusMaxImages oomScoreAdj podPidsLimit
    registryBurst registryPullQPS seccompDefault serializeImagePulls shutdownGracePeriod
    shutdownGracePeriodCriticalPods tlsMinVersion""".split()  # noqa: SIM905
)
# The same, if they are at least 1 s.
_PERIODS = frozenset(
    """cpuManagerReconcilePeriod evictionPressureTransitionPeriod fileCheckFrequency httpCheckFrequency
    imageMinimumGCAge nodeStatusReportFrequency streamingConnectionIdleTimeout syncFrequency
    volumeStatsAggPeriod""".split()  # noqa: SIM905
)
# The checks of the host, the checkpoints and the pods tell what these do.
_JUDGED = frozenset(
    """cpuManagerPolicy cpuManagerPolicyOptions evictionHard.memory.available evictionSoft.memory.available
    failCgroupV1 failSwapOn maxPods memoryManagerPolicy podsPerCore protectKernelDefaults reservedMemory
    reservedSystemCPUs topologyManagerPolicy topologyManagerPolicyOptions topologyManagerScope""".split()  # noqa: SIM905
)
# These only allow some setting.
_HARMLESS_GATES = frozenset(
    [
        "CustomCPUCFSQuotaPeriod",
        *(f"{it}ManagerPolicy{stage}Options" for it in ("CPU", "Topology") for stage in ("Alpha", "Beta")),
    ]
)


def is_harmless(keys: Keys, before: KubeletSettings, after: KubeletSettings) -> bool:
    """Return whether the setting's new value can neither stop the kubelet nor harm a running pod, if it is valid."""
    key, name = keys[0], keys[-1]
    if key == "featureGates":
        was, will = before.is_on(name), after.is_on(name)
        was_default = after.gate(name) is None and was == before.changed({key: {name: None}}).is_on(name)
        return was_default or (will is not None and (will == was or name in _HARMLESS_GATES))
    if key in _PERIODS:
        return seconds(after.config.get(key) or "1s") >= 1
    if key in ("evictionHard", "evictionSoft") and name != "memory.available":
        return not is_raised(*((each.config.get(key) or {}).get(name) for each in (before, after)))
    return key in _HARMLESS or ".".join(keys) in _HARMLESS


def is_judged(keys: Keys, after: KubeletSettings) -> bool:
    """Return whether the checks of the next start cover all that a change of the setting can do."""
    if keys[0] in ("kubeReserved", "systemReserved"):  # Where it is enforced, it limits the host's own programs.
        return keys[-1] != "pid" and not any("reserved" in each for each in after.effective("enforceNodeAllocatable"))
    return keys[0] in _JUDGED or ".".join(keys) in _JUDGED


def is_raised(before: Any, after: Any) -> bool:
    """Return whether a threshold of eviction may be met sooner than it was."""
    if after in (None, "0%", "100%"):
        return False
    if before in (None, "100%") or before.endswith("%") != after.endswith("%"):
        return True
    return quantity(after.removesuffix("%")) > quantity(before.removesuffix("%"))
