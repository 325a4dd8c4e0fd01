"""The settings with which a kubelet exits at its start. Each value must be of its right type already."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from support.cpu.cpulist import format_list, named, parse_list
from support.cpu.topology import Topology
from support.kubelet.releases import releases
from support.kubelet.settings import BY_SOCKET, CLOSEST, MOST_NUMA_NODES, OPTIONS, RIVALS, KubeletSettings
from support.kubelet.table import SETTINGS
from support.quantities import is_quantity, quantity, seconds
from support.userfile import suggestion

_MOST = 2**63
_RANGES = {
    **dict.fromkeys(["eventBurst", "eventRecordQPS", "kubeAPIBurst", "kubeAPIQPS", "maxOpenFiles"], (0, _MOST)),
    **dict.fromkeys(["maxPods", "nodeLeaseDurationSeconds", "podsPerCore"], (0, _MOST)),
    **dict.fromkeys(["registryBurst", "registryPullQPS"], (0, _MOST)),
    **dict.fromkeys(["imageGCHighThresholdPercent", "imageGCLowThresholdPercent"], (0, 100)),
    **dict.fromkeys(["healthzPort", "port", "readOnlyPort"], (0, 65535)),
    **dict.fromkeys(["iptablesDropBit", "iptablesMasqueradeBit"], (0, 31)),
    **dict.fromkeys(["containerLogMaxWorkers", "maxParallelImagePulls"], (1, _MOST)),
    "containerLogMaxFiles": (2, _MOST),
    "nodeStatusMaxImages": (-1, _MOST),
    "oomScoreAdj": (-1000, 1000),
}
_LEAST_SECONDS = {"imageMaximumGCAge": 0, "syncFrequency": 0, "containerLogMonitorInterval": 3}
_CHOICES = {row.key: list(row.choices) for row in SETTINGS if row.choices and isinstance(row.default, str)} | {
    "hairpinMode": ["promiscuous-bridge", "hairpin-veth", "none"],
    "tlsMinVersion": [f"VersionTLS1{each}" for each in range(4)],
}
_RESERVABLE = ("cpu", "memory", "ephemeral-storage", "pid")
_SIGNALS = [
    *(f"{each}.available" for each in ("memory", "allocatableMemory", "pid")),
    *(f"{each}fs.{what}" for each in ("node", "image", "container") for what in ("available", "inodesFree")),
]
_TRUTHS = ("1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE")
_MOST_NUMA = "max-allowable-numa-nodes"
# As OPTIONS: the minor version that brought each option, and the one in which it left alpha.
_TOPOLOGY_OPTIONS = {CLOSEST: (26, 28), _MOST_NUMA: (31, 31)}
_GA_FROM = {"full-pcpus-only": 33, "strict-cpu-reservation": 35, CLOSEST: 32, _MOST_NUMA: 35}


@dataclass(frozen=True)
class Refusal:
    """Why a kubelet exits over a setting."""

    key: str
    why: str  # Reads on from the setting's name.
    certain: bool = True  # Otherwise it depends on what is not known of the release.


def malformed(key: str, value: Any) -> Iterator[Refusal]:
    """Yield what is wrong with one setting, whatever the others are."""
    if key in _RANGES and not _RANGES[key][0] <= value <= _RANGES[key][1]:
        low, high = _RANGES[key]
        yield Refusal(key, f"is {value}, and must be " + (f"{low} to {high}" if high < _MOST else f"at least {low}"))
    if key in _LEAST_SECONDS and seconds(value) < _LEAST_SECONDS[key]:
        yield Refusal(key, f"is {value}, and must be at least {_LEAST_SECONDS[key]}s")
    if key in _CHOICES and value not in _CHOICES[key]:
        yield Refusal(key, f"is {value!r}, and must be one of {', '.join(_CHOICES[key])}")
    if key == "containerLogMaxSize" and not is_quantity(value):
        yield Refusal(key, f"is {value!r}, which is no quantity")
    if key == "logging" and (value.get("verbosity") or 0) < 0:
        yield Refusal(key, "has a negative verbosity")
    if key == "reservedSystemCPUs" and not _is_cpu_list(value):
        yield Refusal(key, f"is {value!r}, which is no list of CPUs")
    if key in ("kubeReserved", "systemReserved"):
        yield from _malformed_amounts(key, value)
    if key in ("evictionHard", "evictionSoft"):
        yield from _malformed_thresholds(key, value)
    if key == "evictionSoftGracePeriod":
        for name, text in value.items():
            if name not in _SIGNALS or not re.fullmatch(r"0|((\d+\.?\d*|\.\d+)([nuµm]?s|m|h))+", text):
                yield Refusal(key, f"has {name}: {text}, which is not a signal and a duration")
    if key == "reservedMemory":
        yield from _malformed_memory(value)
    if key == "topologyManagerPolicyOptions" and not value.get(_MOST_NUMA, "8").isdecimal():
        yield Refusal(key, f"has a {_MOST_NUMA} that is no number", certain=False)


def _is_cpu_list(text: str) -> bool:
    try:
        parse_list(text)
    except ValueError:
        return False
    return not re.search(r"\s", text)


def _malformed_amounts(key: str, amounts: dict[str, str]) -> Iterator[Refusal]:
    for name, text in amounts.items():
        if name not in _RESERVABLE:
            yield Refusal(key, f"has {name}, and only {', '.join(_RESERVABLE)} can be reserved")
        elif not is_quantity(text):
            yield Refusal(key, f"has {name}: {text}, which is no quantity of 0 or more")


def _malformed_thresholds(key: str, thresholds: dict[str, str]) -> Iterator[Refusal]:
    for name, text in thresholds.items():
        is_share = re.fullmatch(r"(\d+\.?\d*|\.\d+)%", text) and float(text[:-1]) <= 100
        if name not in _SIGNALS:
            yield Refusal(key, f"has the unknown signal {name}{suggestion(name, _SIGNALS)}")
        elif not (is_share or (is_quantity(text) and quantity(text))):
            yield Refusal(key, f"has {name}: {text}, which is neither a quantity above 0 nor a percentage")


def _malformed_memory(reservations: list[dict[str, Any]]) -> Iterator[Refusal]:
    limits: list[tuple[int, str, Any]] = [
        (each.get("numaNode") or 0, name, text)
        for each in reservations
        for name, text in (each.get("limits") or {}).items()
    ]
    for _, name, text in limits:
        if name != "memory" and not name.startswith("hugepages-"):
            yield Refusal("reservedMemory", f"has {name}, which is neither memory nor huge pages")
        elif not (is_quantity(str(text)) and quantity(text)):
            yield Refusal("reservedMemory", f"has {name}: {text}, which is no quantity above 0")
    for (number, name), count in Counter(each[:2] for each in limits).items():
        if count > 1:
            yield Refusal("reservedMemory", f"has {name} twice for NUMA node {number}")


def refused_gates(settings: KubeletSettings) -> Iterator[Refusal]:
    """Yield the gates that the release does not take. It yields none for a release that is not in the table."""
    if not (release := releases().get(settings.minor)):
        return
    for name, on in (settings.config.get("featureGates") or {}).items():
        if name not in release.gates:
            knowing = [minor for minor, each in releases().items() if name in each.gates]
            hint = "" if knowing else suggestion(name, (it for it in release.gates if abs(len(it) - len(name)) < 3))
            may_be_backported = settings.version > release.version and max(knowing, default=0) > settings.minor
            why = f"has {name}, which kubelet 1.{settings.minor} does not know" + (f" ({hint[2:]})" if hint else "")
            yield Refusal("featureGates", why, not may_be_backported)
        elif not release.takes(name, on):
            locked = "off" if on else "on"
            yield Refusal("featureGates", f"has {name}, which kubelet 1.{settings.minor} has locked {locked}")


def conflicts(settings: KubeletSettings) -> Iterator[Refusal]:
    """Yield what is wrong with settings that are not malformed, taken together and in their release."""
    yield from _of_images_and_shutdown(settings)
    yield from _of_cpus(settings)
    yield from _of_memory(settings)
    if settings.topology_policy != "none":  # Under that one the kubelet does not look at the options.
        yield from _of_options(settings, "topologyManagerPolicyOptions", _TOPOLOGY_OPTIONS, "TopologyManager")
        if settings.most_numa_nodes < MOST_NUMA_NODES:
            yield Refusal("topologyManagerPolicyOptions", f"has a {_MOST_NUMA} below {MOST_NUMA_NODES}")
    for name, text in (settings.config.get("evictionSoft") or {}).items():
        if text not in ("0%", "100%") and name not in (settings.config.get("evictionSoftGracePeriod") or {}):
            yield Refusal("evictionSoft", f"has {name}, and evictionSoftGracePeriod does not")


def _needing(settings: KubeletSettings, gate: str, key: str, what: str) -> Iterator[Refusal]:
    if not (on := settings.is_on(gate)):
        yield Refusal(key, f"{what}, which needs the feature gate {gate}", certain=on is False)


def _of_images_and_shutdown(settings: KubeletSettings) -> Iterator[Refusal]:
    value = settings.effective
    if (low := value("imageGCLowThresholdPercent")) >= (high := value("imageGCHighThresholdPercent")):
        yield Refusal("imageGCLowThresholdPercent", f"is {low}, and must be below imageGCHighThresholdPercent, {high}")
    if oldest := seconds(value("imageMaximumGCAge") or "0s"):
        yield from _needing(settings, "ImageMaximumGCAge", "imageMaximumGCAge", "is set")
        if oldest <= seconds(value("imageMinimumGCAge")):
            yield Refusal("imageMaximumGCAge", "must be above imageMinimumGCAge")
    if settings.config.get("serializeImagePulls") and (value("maxParallelImagePulls") or 0) > 1:
        yield Refusal("maxParallelImagePulls", "is above 1, which needs serializeImagePulls to be false")
    whole, critical = (seconds(value(f"shutdownGracePeriod{each}") or "0s") for each in ("", "CriticalPods"))
    if critical > whole:
        yield Refusal("shutdownGracePeriodCriticalPods", "is above shutdownGracePeriod")
    if any(each and each < 1 for each in (whole, critical)):
        yield Refusal("shutdownGracePeriod", "and that of critical pods must each be 0 or at least 1s")
    if whole:
        yield from _needing(settings, "GracefulNodeShutdown", "shutdownGracePeriod", "is set")
        if settings.config.get("shutdownGracePeriodByPodPriority"):
            yield Refusal("shutdownGracePeriod", "cannot be set together with shutdownGracePeriodByPodPriority")


def _of_cpus(settings: KubeletSettings) -> Iterator[Refusal]:
    key = "cpuManagerPolicyOptions"
    if settings.quota_period != 100_000:
        yield from _needing(settings, "CustomCPUCFSQuotaPeriod", "cpuCFSQuotaPeriod", "is not 100ms")
        if not 1000 <= settings.quota_period <= 1_000_000:
            yield Refusal("cpuCFSQuotaPeriod", "must be 1ms to 1s")
    if settings.reserved_list and any(map(settings.config.get, ("kubeReservedCgroup", "systemReservedCgroup"))):
        yield Refusal("reservedSystemCPUs", "cannot be set together with kubeReservedCgroup or systemReservedCgroup")
    if settings.policy != "static":
        if settings.config.get(key):
            yield Refusal(key, "is set, and the CPU policy none takes no option")
        return
    if not settings.reserved_millicpus:
        yield Refusal("cpuManagerPolicy", "is static, which needs reserved CPUs, and none are")
    yield from _of_options(settings, key, OPTIONS, "CPUManager")
    for rivals in (each for each in RIVALS if each <= settings.options | {settings.topology_policy}):
        yield Refusal(key, f"has a conflict: {' and '.join(sorted(rivals))} exclude each other")


def _of_options(
    settings: KubeletSettings, key: str, known: dict[str, tuple[int, int]], manager: str
) -> Iterator[Refusal]:
    for name, text in (settings.config.get(key) or {}).items():
        if name not in known or settings.minor < known[name][0]:
            hint = "" if name in known else suggestion(name, known)
            why = f"has {name}, which kubelet 1.{settings.minor} does not know" + (f" ({hint[2:]})" if hint else "")
            yield Refusal(key, why, certain=settings.minor <= max(releases()))
            continue
        if name != _MOST_NUMA and text not in _TRUTHS:
            yield Refusal(key, f"has {name}: {text}, which is neither true nor false")
        if settings.minor < _GA_FROM.get(name, _MOST):
            stage = "Alpha" if settings.minor < known[name][1] else "Beta"
            yield from _needing(settings, f"{manager}Policy{stage}Options", key, f"has {name}")


def _of_memory(settings: KubeletSettings) -> Iterator[Refusal]:
    if settings.memory_policy != "Static":
        return
    reserved: Counter[str] = Counter()
    for each in settings.config.get("reservedMemory") or []:
        reserved.update({name: int(quantity(text)) for name, text in (each.get("limits") or {}).items()})
    others = "kubeReserved, systemReserved and evictionHard"
    wanted, total = settings.held_back("memory") + settings.threshold("memory", Decimal(0)), reserved.pop("memory", 0)
    if str((settings.config.get("evictionHard") or {}).get("memory.available")).endswith("%"):
        yield Refusal("reservedMemory", f"must add up to {others}, of which one is a percentage", certain=False)
    elif total != wanted:
        yield Refusal("reservedMemory", f"adds up to {total} bytes, and must equal the {wanted:f} of {others}")
    elif not total:
        yield Refusal("reservedMemory", "must reserve some memory under the memory policy Static")
    for name in reserved:
        yield Refusal("reservedMemory", f"has {name}, which {others} cannot match")


def unsuited(settings: KubeletSettings, topology: Topology, capacity: dict[str, Decimal]) -> Iterator[Refusal]:
    """Yield the settings that do not fit the machine as it is now."""
    if gone := settings.reserved_list - topology.online:
        yield Refusal("reservedSystemCPUs", f"has {named(gone)}, and only {format_list(topology.online)} are online")
    elif settings.reserved_millicpus > len(topology.online) * 1000:
        yield Refusal("kubeReserved", f"and systemReserved hold back more than the node's {len(topology.online)} CPUs")
    for name in capacity.keys() & {"memory", "ephemeral-storage"}:
        if settings.held_back(name) + settings.threshold(name, capacity[name]) > capacity[name]:
            yield Refusal("kubeReserved", f"with systemReserved and evictionHard is more {name} than the node has")
    if settings.topology_policy != "none" and len(topology.numa_nodes) > settings.most_numa_nodes:
        why = f"is {settings.topology_policy}, which takes at most {settings.most_numa_nodes} NUMA nodes"
        yield Refusal("topologyManagerPolicy", f"{why}, and the node has {len(topology.numa_nodes)}")
    if BY_SOCKET in settings.options and topology.sockets > len(topology.cpus_by_numa_node):
        yield Refusal("cpuManagerPolicyOptions", f"has {BY_SOCKET}, and there are more sockets than NUMA nodes")
    if settings.memory_policy == "Static":
        numbers = {each.get("numaNode") or 0 for each in settings.config.get("reservedMemory") or []}
        for number in sorted(numbers - set(topology.numa_nodes)):
            yield Refusal("reservedMemory", f"has NUMA node {number}, which the node has not")
