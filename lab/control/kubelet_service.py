"""The files by which a node starts its kubelet: as a unit of the lab's own, as kubeadm's, or under an agent."""

import yaml

from lab import paths
from lab.build import binaries
from lab.build.tarball import Entry, Folder, Link, Secret
from lab.control import controlplane, pki
from lab.guest import kubelet
from lab.network import LabNode
from lab.options import Options

DISPOSABLE = "nodespec.test/disposable=true"
OWN_BUILD = "nodespec.test/own-build=true"  # No fault of such a kubelet is excused as a known one.
SOURCE = paths.PACKAGE / "node"


def files(node: LabNode, options: Options, authority: pki.Authority) -> dict[str, Entry]:
    if options.kubeadm:
        return _before_kubeadm(options)
    serving = authority.server([node.name], [node.address])
    login = authority.kubeconfig(controlplane.SERVER, f"system:node:{node.name}", "system:nodes")
    name, settings = options.kubelet_unit, yaml.safe_dump(kubelet.settings(options))
    arguments = [f"{flag}={value}" for flag, value in flags(node, options).items()]
    return {
        **(_under_an_agent if options.supervised_kubelet else _as_a_unit)(settings, arguments),
        f"etc/systemd/system/{name}": (SOURCE / name).read_text().format(cri=options.cri),
        f"etc/systemd/system/lab-node.target.wants/{name}": Link(f"../{name}"),
        "etc/kubernetes/kubelet.conf": Secret(login),
        "etc/kubernetes/pki/ca.crt": authority.certificate,
        "etc/kubernetes/pki/kubelet.crt": serving.certificate,
        "etc/kubernetes/pki/kubelet.key": Secret(serving.key),
    }


def flags(node: LabNode, options: Options) -> dict[str, str]:
    labels = [DISPOSABLE, *([OWN_BUILD] if "kubelet" in binaries.own(options.binaries) else [])]
    return {"node-ip": node.address, "node-labels": ",".join(labels), "housekeeping-interval": "60s"}


def _as_a_unit(settings: str, arguments: list[str]) -> dict[str, Entry]:
    return {
        "var/lib/kubelet/config.yaml": settings,
        "etc/default/kubelet": f"KUBELET_EXTRA_ARGS={' '.join(f'--{each}' for each in arguments)}\n",
    }


def _under_an_agent(settings: str, arguments: list[str]) -> dict[str, Entry]:
    return {
        "usr/local/lib/lab-agent": (SOURCE / "lab-agent").read_text(),
        "usr/local/lib/lab-agent.yaml": settings,
        "etc/rancher/rke2/config.yaml": yaml.safe_dump({"kubelet-arg": arguments}),
    }


def _before_kubeadm(options: Options) -> dict[str, Entry]:
    """Return what the packages of the kubelet and of kubeadm would install. The unit is enabled when the node joins."""
    runtime = f"{options.cri}.service"
    return {
        "usr/lib/systemd/system/kubelet.service": (SOURCE / "kubeadm-kubelet.service").read_text(),
        "usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": (SOURCE / "kubeadm.conf").read_text(),
        "etc/default/kubelet": "KUBELET_EXTRA_ARGS=\n",
        "etc/kubernetes/manifests": Folder(),
        "etc/systemd/system/lab-node.target.d/runtime.conf": f"[Unit]\nWants={runtime}\n",
    }
