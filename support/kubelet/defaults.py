"""What a kubelet takes for a setting that its configuration file leaves out."""

from typing import Any

from support.kubelet.table import SETTINGS

NO_CGROUP_V1_FROM = 35
HARD_EVICTION = {
    "memory.available": "100Mi",
    "nodefs.available": "10%",
    "nodefs.inodesFree": "5%",
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
}
# Only those on which a start or a running pod can depend. None stands for nothing, zero or false.
_DEFAULTS: dict[str, Any] = {
    **{row.key: row.default for row in SETTINGS if row.default is not None},
    **dict.fromkeys(
        """allowedUnsafeSysctls authentication.anonymous.enabled authentication.x509.clientCAFile imageMaximumGCAge
        kubeReservedCgroup maxParallelImagePulls memorySwap.swapBehavior podsPerCore protectKernelDefaults
        reservedMemory rotateCertificates serverTLSBootstrap shutdownGracePeriod shutdownGracePeriodCriticalPods
        staticPodPath staticPodURL systemReservedCgroup""".split()  # noqa: SIM905
    ),
    **dict.fromkeys(
        """authentication.webhook.enabled cgroupsPerQOS enableServer failSwapOn localStorageCapacityIsolation
        registerNode""".split(),  # noqa: SIM905
        True,
    ),
    "address": "0.0.0.0",
    "authorization.mode": "Webhook",
    "cgroupDriver": "cgroupfs",
    "cgroupRoot": "/",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "enforceNodeAllocatable": ["pods"],
    "imageGCHighThresholdPercent": 85,
    "imageGCLowThresholdPercent": 80,
    "imageMinimumGCAge": "2m",
    "maxPods": 110,
    "podLogsDir": "/var/log/pods",
    "port": 10250,
}
# For any other setting, a zero or an empty text stands for the default. kubeadm writes many such zeros.
ZERO_COUNTS = frozenset(
    """containerLogMaxFiles containerLogMaxWorkers containerLogMonitorInterval cpuCFSQuotaPeriod eventRecordQPS
    healthzPort imageGCHighThresholdPercent imageGCLowThresholdPercent idsPerPod infoBufferSize iptablesDropBit
    iptablesMasqueradeBit kubeAPIQPS maxContainerRestartPeriod maxParallelImagePulls memoryThrottlingFactor
    nodeStatusMaxImages oomScoreAdj podPidsLimit registryPullQPS resolvConf""".split()  # noqa: SIM905
)


def defaults(minor: int) -> dict[str, Any]:
    """Return the default of each setting that matters, by its path."""
    return _DEFAULTS | {"failCgroupV1": minor >= NO_CGROUP_V1_FROM}
