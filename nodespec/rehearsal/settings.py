"""The kubelet's settings on the clone: the node's, with the clone's CPUs and amounts, and the lab's own addresses."""

import math
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from lab.options import Options
from nodespec.rehearsal.cpus import reserved_by
from nodespec.rehearsal.scale import Scale, capacity_of
from support.checks.next_start import NextStart
from support.cpu.cpulist import format_list, parse_list
from support.kube.kinds import Object
from support.kube.patches import merge_patch
from support.kubelet.drift import leaves, overriding_flag, patch_of, value_at
from support.kubelet.releases import releases
from support.kubelet.settings import WHOLE_CORES, KubeletSettings
from support.node.reading import Reading
from support.quantities import quantity

# These name the files, cgroups and addresses of one cluster. The clone has the lab's.
NOT_CLONED = frozenset(
    """address authentication authorization cgroupRoot clusterDNS clusterDomain containerRuntimeEndpoint
    enforceNodeAllocatable healthzBindAddress healthzPort imageServiceEndpoint kubeReservedCgroup kubeletCgroups
    makeIPTablesUtilChains podCIDR podLogsDir port providerID readOnlyPort registerNode registerWithTaints resolvConf
    rotateCertificates serverTLSBootstrap staticPodPath staticPodURL staticPodURLHeader systemCgroups
    systemReservedCgroup tlsCertFile tlsPrivateKeyFile tracing volumePluginDir""".split()  # noqa: SIM905
)
# Under these the kubelet admits each stand-in to the place that the checkpoints give it, and starts it quickly.
LENIENT = {
    "cpuCFSQuota": False,
    "cpuManagerPolicyOptions": {WHOLE_CORES: None},
    "cpuManagerReconcilePeriod": "1s",
    "fileCheckFrequency": "1s",
    "topologyManagerPolicy": "none",
    "topologyManagerPolicyOptions": None,
}
_RESERVATIONS = ("kubeReserved", "systemReserved")
_THRESHOLDS = ("evictionHard", "evictionSoft", "evictionMinimumReclaim")
# A value that the kubelet would refuse stays as it is, so that the clone's refuses it too.
_MALFORMED = (ValueError, TypeError, AttributeError, KeyError, ArithmeticError)


def next_config(node: Reading, start: NextStart) -> Object:
    """Return what the files would say at the next start, with the running values of all that flags override."""
    running, flags = node.settings.config, node.install.flags if node.install else {}
    config = start.document or running
    for keys, _ in [*leaves(running), *leaves(config)]:
        if overriding_flag(keys, flags):
            config = merge_patch(config, patch_of(keys, value_at(running, keys)), keep_empty=True)
    return config


def foreign_gates(settings: KubeletSettings) -> list[str]:
    """Return the gates that a vendor's kubelet runs with, and upstream's lacks."""
    release = releases().get(settings.minor)
    return sorted(settings.config.get("featureGates", {}).keys() - release.gates.keys()) if release else []


def cloned(config: Object, settings: KubeletSettings, scale: Scale, own_pods: int) -> Object:
    """Return the clone's settings. `settings` are those of `config`, without what is malformed."""
    found = {key: value for key, value in config.items() if key not in NOT_CLONED}
    found = merge_patch(found, {"featureGates": dict.fromkeys(foreign_gates(scale.node.settings))})
    for keys, value in list(leaves(found)):
        with suppress(*_MALFORMED):
            own = None if "(redacted" in str(value) else _scaled(keys, value, settings, scale)
            found = merge_patch(found, patch_of(keys, own), keep_empty=True)
    with suppress(*_MALFORMED):
        found |= {"reservedMemory": list(_reserved_memory(found["reservedMemory"], scale))}
        found = _adding_up(found, settings, scale)
    with suppress(*_MALFORMED):
        by_cores = found.get("podsPerCore", 0) * len(scale.node.topology.online)
        if (most := min(found.get("maxPods") or 110, by_cores or math.inf)) > 0:
            found |= {"maxPods": most + own_pods, "podsPerCore": 0}
    # The files may leave the driver to the runtime, and the lab's does not tell.
    found["cgroupDriver"] = settings.config.get("cgroupDriver", Options.cgroup_driver)
    return found | {key: value for key, value in scale.clone.settings.config.items() if key in NOT_CLONED}


def _scaled(keys: tuple[str, ...], value: object, settings: KubeletSettings, scale: Scale) -> object:
    """Only text is a quantity to the kubelet."""
    if not isinstance(value, str) or not value or value.endswith("%"):
        return value
    if keys == ("reservedSystemCPUs",):
        return format_list(scale.cpus.of(parse_list(value)))
    if keys[0] in _RESERVATIONS and keys[-1] == "cpu":
        reserved = reserved_by(settings, scale.node.topology)
        return f"{math.floor(quantity(value) * 1000 * len(scale.cpus.of(reserved)) / len(reserved))}m"
    signal = {"memory.available": "memory"}.get(keys[-1], "ephemeral-storage" if "fs." in keys[-1] else "")
    resource = keys[-1] if keys[0] in _RESERVATIONS else signal if keys[0] in _THRESHOLDS else ""
    return str(scale.amount(resource, quantity(value))) if resource and quantity(value) > 0 else value


def _reserved_memory(entries: list[Object], scale: Scale) -> Iterator[Object]:
    for entry in entries:
        number = entry.get("numaNode") or 0
        limits = {name: str(scale.amount(name, quantity(amount))) for name, amount in entry["limits"].items()}
        yield {"numaNode": scale.numa_nodes.get(number, number + len(scale.numa_nodes)), "limits": limits}


def _adding_up(config: Object, real: KubeletSettings, scale: Scale) -> Object:
    """The memory manager wants reservedMemory to match the other reservations to the byte, which rounding spoils."""
    own = KubeletSettings({"evictionHard": real.config.get("evictionHard")} | config, real.version)
    if _excess(real, scale.node) or not (excess := _excess(own, scale.clone)):
        return config
    places = [*((key, "memory") for key in _RESERVATIONS), ("evictionHard", "memory.available")]
    keys = max(places, key=lambda each: _absolute(value_at(config, each)))
    return merge_patch(config, patch_of(keys, str(_absolute(value_at(config, keys)) + excess)), keep_empty=True)


def _absolute(text: str | None) -> int:
    return int(quantity(text)) if text and not text.endswith("%") else 0


def _excess(settings: KubeletSettings, node: Reading) -> int:
    held_back: Decimal = settings.held_back("memory") + settings.threshold("memory", capacity_of(node, "memory"))
    return sum(settings.reserved_memory(number, "memory") for number in node.topology.numa_nodes) - int(held_back)
