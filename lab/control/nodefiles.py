"""The files that turn the shared disk image into one particular node. boot/init unpacks them at the first boot."""

import json
import uuid
from pathlib import Path

from lab import catalog, network, paths
from lab.build.crio import PROGRAMS as CRIO_PROGRAMS
from lab.build.tarball import Entry, Link, Secret
from lab.control import kubelet_service, pki
from lab.guest import containerd, crio, isolation, runtime
from lab.network import LabNode
from lab.options import Options

ON_NODES = ("kubelet", "kubeadm", *CRIO_PROGRAMS)
UNITS = ("lab-network.service", "lab-shell.service", "lab-node.target")
# Each of these slows down an emulated boot, and does nothing that a node needs.
MASKED_UNITS = (
    "kmod-static-nodes.service",
    "ldconfig.service",
    "modprobe@.service",
    "proc-sys-fs-binfmt_misc.automount",
    "sys-fs-fuse-connections.mount",
    "sys-kernel-config.mount",
    "sys-kernel-debug.mount",
    "sys-kernel-tracing.mount",
    "systemd-binfmt.service",
    "systemd-firstboot.service",
    "systemd-journal-catalog-update.service",
    "systemd-journal-flush.service",
    "systemd-modules-load.service",
    "systemd-pstore.service",
    "systemd-random-seed.service",
    "systemd-remount-fs.service",
    "systemd-sysusers.service",
    "systemd-tmpfiles-setup-dev-early.service",
    "systemd-tmpfiles-setup-dev.service",
    "systemd-update-done.service",
    "timers.target",
)
MASKED_GENERATORS = ("fstab", "getty", "gpt-auto", "hibernate-resume", "rc-local", "ssh", "sysv", "tpm2")


def tree(
    node: LabNode, options: Options, authority: pki.Authority, programs: dict[str, Path], ssh_key: str
) -> dict[str, Entry]:
    return {
        **_systemd(),
        **(crio.files(options) if options.cri == "crio" else containerd.files(options)),
        **runtime.files(options),
        **(isolation.files(options) if options.isolated else {}),
        **_offline_cpus(options.shape.offline),
        **_network(node, network.nodes(options.nodes)),
        **kubelet_service.files(node, options, authority),
        **{f"usr/bin/{name}": path for name, path in programs.items() if name in ON_NODES},
        **({catalog.NEXT_KUBELET.lstrip("/"): programs["next-kubelet"]} if options.next_kubelet else {}),
        "etc/machine-id": uuid.uuid4().hex + "\n",
        "root/.ssh/authorized_keys": Secret(ssh_key),
    }


def _systemd() -> dict[str, Entry]:
    source, masked = paths.PACKAGE / "node", Link("/dev/null")
    return {
        **{f"etc/systemd/system/{unit}": (source / unit).read_text() for unit in UNITS},
        **{f"etc/systemd/{name}": (source / name).read_text() for name in ("journald.conf", "system.conf")},
        **{f"etc/systemd/system/{unit}": masked for unit in MASKED_UNITS},
        **{f"etc/systemd/system-generators/systemd-{name}-generator": masked for name in MASKED_GENERATORS},
        "etc/systemd/system/default.target": Link("lab-node.target"),
    }


def _offline_cpus(cpus: frozenset[int]) -> dict[str, Entry]:
    """Return a rule that takes the CPUs offline early in each boot, before the runtime and the kubelet start."""
    rules = "".join(f"w /sys/devices/system/cpu/cpu{cpu}/online - - - - 0\n" for cpu in sorted(cpus))
    return {"etc/tmpfiles.d/lab-cpus.conf": rules} if cpus else {}


def _network(node: LabNode, members: list[LabNode]) -> dict[str, Entry]:
    addresses = {"type": "host-local", "subnet": node.pods, "routes": [{"dst": "0.0.0.0/0"}]}
    pods = {"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "ptp", "ipam": addresses}]}
    return {
        "etc/hostname": f"{node.name}\n",
        "etc/hosts": "127.0.0.1 localhost\n" + "".join(f"{n.address} {n.name}\n" for n in members),
        "etc/resolv.conf": "",
        "etc/lab-network": "\n".join(network.node_setup(node, members)) + "\n",
        "etc/sysctl.d/lab.conf": "net.ipv4.ip_forward = 1\n",
        "etc/cni/net.d/lab.conflist": json.dumps(pods),
    }
