"""The names and types in a KubeletConfiguration (kubelet.config.k8s.io/v1beta1)."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import FiniteFloat, TypeAdapter

from support.userfile import suggestion

NEWEST_RELEASE = (1, 36)  # FIELDS has every field of the releases up to this one.
HEAD: dict[str, Any] = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
ANY_KEY = "*"
Place = tuple[str | int, ...]  # The names and indexes that lead to a value.


@dataclass(frozen=True)
class Scalar:
    """A type of single value: its description for error messages, and its conversion from text."""

    expected: str
    convert: Callable[[str], Any]  # Raises ValueError.


def _matching(pattern: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(text)
        return text

    return check


TEXT = Scalar("text", str)
NAME = Scalar("a name", _matching(r"(?!(?i:true|false)$)([A-Za-z][\w-]*)?"))
SWITCH = Scalar("true or false", TypeAdapter(bool).validate_python)
WHOLE = Scalar("a whole number", TypeAdapter(int).validate_python)
NUMBER = Scalar("a number", TypeAdapter(FiniteFloat).validate_python)
DURATION = Scalar("a duration, such as 10s", _matching(r"[-+]?(0|((\d+\.?\d*|\.\d+)([nuµμm]?s|m|h))+)"))
DURATION_OR_NANOSECONDS = Scalar(
    DURATION.expected, lambda text: int(text) if text.isdecimal() else DURATION.convert(text)
)


def _all(shape: object, names: str) -> dict[str, object]:
    return dict.fromkeys(names.split(), shape)


_LOG_STREAMS = {"splitStream": SWITCH, "infoBufferSize": TEXT}
_QUANTITIES = {"limits", "infoBufferSize", "timeAdded"}  # Text that need not be written as text.
_LONG = ("maxOpenFiles", "podPidsLimit", "shutdownGracePeriodSeconds", "idsPerPod")  # Any other number has 32 bits.

# A shape is a Scalar, a list of one shape, or a mapping from names to shapes.
FIELDS: dict[str, object] = {
    **_all(
        TEXT,
        """address apiVersion cgroupRoot clusterDomain containerLogMaxSize containerRuntimeEndpoint contentType
        healthzBindAddress imageServiceEndpoint kind kubeReservedCgroup kubeletCgroups podCIDR podLogsDir providerID
        reservedSystemCPUs resolvConf showHiddenMetricsForVersion staticPodPath staticPodURL systemCgroups
        systemReservedCgroup tlsCertFile tlsPrivateKeyFile volumePluginDir""",
    ),
    **_all(
        NAME,
        """cgroupDriver configMapAndSecretChangeDetectionStrategy cpuManagerPolicy hairpinMode
        imagePullCredentialsVerificationPolicy memoryManagerPolicy memoryReservationPolicy tlsMinVersion
        topologyManagerPolicy topologyManagerScope""",
    ),
    **_all(
        SWITCH,
        """cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
        enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery
        failCgroupV1 failSwapOn kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains
        mergeDefaultEvictionSettings protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault
        serializeImagePulls serverTLSBootstrap singleProcessOOMKill""",
    ),
    **_all(
        WHOLE,
        """containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod healthzPort
        imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIBurst
        kubeAPIQPS maxOpenFiles maxParallelImagePulls maxPods nodeLeaseDurationSeconds nodeStatusMaxImages oomScoreAdj
        podPidsLimit podsPerCore port readOnlyPort registryBurst registryPullQPS""",
    ),
    **_all(
        DURATION,
        """containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod evictionPressureTransitionPeriod
        fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge nodeStatusReportFrequency
        nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod shutdownGracePeriodCriticalPods
        streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod""",
    ),
    **_all(
        [TEXT],
        "allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist tlsCipherSuites",
    ),
    **_all(
        {ANY_KEY: TEXT},
        """cpuManagerPolicyOptions defaultPodSysctls evictionHard evictionMinimumReclaim evictionSoft
        evictionSoftGracePeriod kubeReserved qosReserved systemReserved topologyManagerPolicyOptions""",
    ),
    "authentication": {
        "anonymous": {"enabled": SWITCH},
        "webhook": {"enabled": SWITCH, "cacheTTL": DURATION},
        "x509": {"clientCAFile": TEXT},
    },
    "authorization": {"mode": NAME, "webhook": _all(DURATION, "cacheAuthorizedTTL cacheUnauthorizedTTL")},
    "crashLoopBackOff": {"maxContainerRestartPeriod": DURATION},
    "featureGates": {ANY_KEY: SWITCH},
    "logging": {
        "flushFrequency": DURATION_OR_NANOSECONDS,
        "format": NAME,
        "options": {"json": _LOG_STREAMS, "text": _LOG_STREAMS},
        "verbosity": WHOLE,
        "vmodule": [{"filePattern": TEXT, "verbosity": WHOLE}],
    },
    "memorySwap": {"swapBehavior": NAME},
    "memoryThrottlingFactor": NUMBER,
    "registerWithTaints": [_all(TEXT, "effect key timeAdded value")],
    "reservedMemory": [{"numaNode": WHOLE, "limits": {ANY_KEY: TEXT}}],
    "shutdownGracePeriodByPodPriority": [_all(WHOLE, "priority shutdownGracePeriodSeconds")],
    "staticPodURLHeader": {ANY_KEY: [TEXT]},
    "tlsCurvePreferences": [WHOLE],
    "tracing": {"endpoint": TEXT, "samplingRatePerMillion": WHOLE},
    "userNamespaces": {"idsPerPod": WHOLE},
}


def _field(fields: dict[str, object], name: str) -> object:
    return fields.get(name) or fields.get(ANY_KEY)


def shape_of(path: str, shape: Any = FIELDS) -> Any:
    """Return the shape of a setting such as `evictionHard.memory.available`.

    If no kubelet has the setting, return a hint, which may be empty, as text.
    """
    if not isinstance(shape, dict):
        return ""
    key, _, rest = path.partition(".")
    return _field(shape, path) or (shape_of(rest, shape[key]) if key in shape else suggestion(key, shape))


def walk(document: Any, leaf: Callable[[Place, Any, object], Any], unknown: Callable[[Place, str], Any]) -> Any:
    """Return a copy of a configuration, with what the two functions return in place of its values. Nulls stay.

    `leaf` gets each single value with its shape, and so whatever is not the map or list that it should be.
    `unknown` gets the place of each name that FIELDS lacks, and a hint.
    """

    def visit(value: Any, shape: object, place: Place) -> Any:
        match shape, value:
            case _, None:
                return None
            case dict() as fields, dict():
                return {
                    name: visit(item, inner, (*place, str(name)))
                    if (inner := _field(fields, name))
                    else unknown((*place, str(name)), suggestion(str(name), fields))
                    for name, item in value.items()
                }
            case [inner], list():
                return [visit(item, inner, (*place, index)) for index, item in enumerate(value)]
        return leaf(place, value, shape)

    return visit(document, FIELDS, ())


def wrong_type(place: Place, value: Any, shape: object) -> str | None:
    """Return what a value of a file should be, if the kubelet cannot decode it. It converts nothing to another type."""
    if not isinstance(shape, Scalar):
        return "a map" if isinstance(shape, dict) else "a list"
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if shape is SWITCH:
        fits = isinstance(value, bool)
    elif shape is NUMBER:
        fits = is_number
    elif shape is WHOLE:
        fits = is_number and value % 1 == 0 and abs(value) < 2 ** (63 if place[-1] in _LONG else 31)
    elif shape in (DURATION, DURATION_OR_NANOSECONDS):
        fits = is_number and shape is DURATION_OR_NANOSECONDS
        with suppress(ValueError, TypeError):
            fits = fits or bool(DURATION.convert(value))
    else:
        return None if isinstance(value, str) or set(place) & _QUANTITIES else "text in quotes"
    return None if fits else shape.expected
