"""Changes on a node that show only at the kubelet's next start, and what a forecast must say of each."""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

from tests.faults import restarts
from tests.faults.causes import NODE, container, running, undone_by
from tests.faults.sabotage import written
from tests.onlab.strangers import guaranteed
from tests.onlab.tools import on_node

ROOT = "/var/lib/kubelet"


@dataclass(frozen=True)
class Case:
    name: str
    verdict: str
    reason: str  # A pattern for the forecast's one reason, or for a note if it is safe.
    log: str = ""  # A pattern for what the kubelet says as it exits.
    damage: Callable | None = None  # On leaving, it does what the remedy says.


@contextmanager
def on_disk(**changes):
    original = restarts.config()
    restarts.write_config(original | changes)
    try:
        yield
    finally:
        restarts.write_config(original)


@contextmanager
def running_with(**changes):
    with on_disk(**changes):
        assert restarts.restart().verdict == "safe"
        yield


@contextmanager
def overcommit_undone():
    with running_with(protectKernelDefaults=True), written(NODE, "/proc/sys/vm/overcommit_memory", "0"):
        yield


@contextmanager
def wide_pod_and_one_numa_node():
    with running("wide", container(resources=guaranteed("7"))), on_disk(topologyManagerPolicy="single-numa-node"):
        yield


def edited_state(name, script):
    repair = f'systemctl stop kubelet; rm "{ROOT}/{name}"'
    return undone_by(f'cd {ROOT}; {script} "{name}"', repair)


def stray_bytes(name):
    return lambda: edited_state(name, "printf '\\0\\0\\0\\0' >>")


def moved_away(path):
    return lambda: undone_by('mv "$1" "$1.away"', 'mv "$1.away" "$1"', path)


@contextmanager
def with_flag(flag):
    with undone_by('sed -i "s|$| $1|" /etc/default/kubelet', 'sed -i "s| $1||" /etc/default/kubelet', flag):
        assert restarts.restart().verdict == "safe"
        yield


@contextmanager
def drop_ins_gone():
    on_node(NODE, "mkdir -p /etc/kubelet.d")
    with with_flag("--config-dir=/etc/kubelet.d"), moved_away("/etc/kubelet.d")():
        yield


def swap():
    make = "umask 077; dd if=/dev/zero of=/swap bs=1M count=4; mkswap /swap; swapon /swap"
    return undone_by(make, "swapoff /swap; rm /swap")


@contextmanager
def swap_no_longer_allowed():
    original = restarts.config()
    with running_with(failSwapOn=False), swap():
        restarts.write_config(original)
        yield


def _exit(name, reason, log, damage):
    return Case(name, "will-not-start", reason, log, damage)


CASES = [
    Case("log_files", "safe", "containerLogMaxFiles is 7 on disk", damage=lambda: on_disk(containerLogMaxFiles=7)),
    _exit("overcommit", "vm.overcommit_memory is 0, .* set it to 1", "vm/overcommit_memory", overcommit_undone),
    _exit(
        "removed_gate",
        "has CSIMigrationGCE, which kubelet 1.34 does not know.*draining the node will not help",
        "unrecognized feature gate: CSIMigrationGCE",
        lambda: on_disk(featureGates={"CSIMigrationGCE": True}),
    ),
    _exit(
        "misspelt_policy",
        "topologyManagerPolicy is 'single-numa', .*draining the node will not help",
        "topologyManagerPolicy .* must be one of",
        lambda: on_disk(topologyManagerPolicy="single-numa"),
    ),
    Case("wide_pod", "drain", "default/wide would be rejected with TopologyAff", damage=wide_pod_and_one_numa_node),
    *(
        _exit(f"stray_bytes_in_{name}", f"{name} is not valid JSON", "invalid character", stray_bytes(name))
        for name in ("allocated_pods_state", "actuated_pods_state", "dra_manager_state")
    ),
    _exit(
        "edited_checkpoint",
        "memory_manager_state does not match its checksum",
        "checkpoint is corrupted",
        lambda: edited_state("memory_manager_state", """sed -i 's/"checksum":./"checksum":1/'"""),
    ),
    _exit(
        "api_version",
        "has another apiVersion",
        "no kind .*KubeletConfiguration.* is registered",
        lambda: on_disk(apiVersion="kubelet.config.k8s.io/v1"),
    ),
    _exit("drop_ins_gone", "/etc/kubelet.d is gone", "failed to walk through kubelet dropin", drop_ins_gone),
    _exit("ca_gone", "ca.crt is gone", "unable to load client CA file", moved_away("/etc/kubernetes/pki/ca.crt")),
    _exit("kubeconfig_gone", "kubelet.conf is gone", "invalid kubeconfig", moved_away("/etc/kubernetes/kubelet.conf")),
    _exit("swap", r"swap is on \(/swap", "running with swap on is not supported", swap_no_longer_allowed),
]
# Each has a newer kubelet on the disk than the one that runs.
UPGRADES = [
    Case("1.30_to_1.31", "drain", "kubelet 1.31 hashes a container otherwise than 1.30, and would restart every one"),
    Case("1.31_to_1.32", "safe", r"/usr/bin/kubelet is kubelet v1\.32\.\d+, which will start in place of"),
    Case("1.32_to_1.33", "safe", r"/usr/bin/kubelet is kubelet v1\.33\.\d+, which will start in place of"),
    _exit(
        "1.33_to_1.34_with_a_gate",
        "has DevicePluginCDIDevices, which kubelet 1.34 does not know",
        "unrecognized feature gate: DevicePluginCDIDevices",
        None,
    ),
    Case("1.33_to_1.34", "safe", "featureGates.DevicePluginCDIDevices is not set on disk"),
]
