"""Joins the nodes with the real kubeadm. It runs only on them, where it cannot reach a registry or a download site."""

import json
import secrets
from typing import Any

import yaml

from lab import network, shell
from lab.control import controlplane, kubectl, kubelet_service, pki
from lab.guest import kubelet
from lab.network import LabNode
from lab.options import Options
from lab.state import State

API = "kubeadm.k8s.io/v1beta4"
ENDPOINT = f"{network.API_ADDRESS}:{network.API_PORT}"
SECONDS = 900
# Before 1.34 kubeadm annotates the Node of the control plane, and the lab's control plane is on none.
PLACEHOLDER = "control-plane"
# kubeadm 1.31 demands what only kube-proxy uses.
NOT_NEEDED = ["FileExisting-conntrack", "FileExisting-iptables"]
FOLDER = "/run/kubeadm"
INIT = f"""
    trap 'rm -r {FOLDER}' EXIT
    for phase in 'upload-config all' bootstrap-token; do
        kubeadm init phase $phase --config={FOLDER}/init.yaml --kubeconfig={FOLDER}/admin.conf
    done
"""
JOIN = f"trap 'rm -r {FOLDER}' EXIT; systemctl enable kubelet; kubeadm join --config={FOLDER}/join.yaml"


def prepare_cluster(state: State, options: Options, node: LabNode) -> str:
    """Have kubeadm store its settings, its roles and a bootstrap token in the cluster. Return the token."""
    token = f"{secrets.token_hex(3)}.{secrets.token_hex(8)}"
    metadata = {"name": PLACEHOLDER, "labels": {"kubernetes.io/hostname": PLACEHOLDER}}
    kubectl.call(state, "create", "-f-", stdin=json.dumps({"apiVersion": "v1", "kind": "Node", "metadata": metadata}))
    files = {
        "init.yaml": yaml.safe_dump_all(init_config(options, token)),
        "admin.conf": (state.keys / controlplane.ADMIN).read_text(),
    }
    _run(state, node, INIT, files, "kubeadm cannot prepare the cluster")
    kubectl.call(state, "delete", "node", PLACEHOLDER)
    return token


def join(state: State, options: Options, node: LabNode, token: str) -> None:
    config = join_config(options, node, token, (state.folder / controlplane.CA_FILE).read_text())
    _run(state, node, JOIN, {"join.yaml": yaml.safe_dump(config)}, f"kubeadm cannot join {node.name}")


def init_config(options: Options, token: str) -> list[dict[str, Any]]:
    init = {
        "bootstrapTokens": [{"token": token}],
        "localAPIEndpoint": {"advertiseAddress": network.API_ADDRESS, "bindPort": network.API_PORT},
        "nodeRegistration": {"name": PLACEHOLDER, "criSocket": kubelet.SOCKETS[options.cri]},
    }
    cluster = {
        "kubernetesVersion": f"v{options.control_plane_release}",  # Without one, kubeadm asks dl.k8s.io.
        "controlPlaneEndpoint": ENDPOINT,
        "networking": {"serviceSubnet": network.SERVICES},
    }
    return [
        {"apiVersion": API, "kind": "InitConfiguration", **init},
        {"apiVersion": API, "kind": "ClusterConfiguration", **cluster},
        kubelet.settings(options),
    ]


def join_config(options: Options, node: LabNode, token: str, authority: str) -> dict[str, Any]:
    discovery = {"apiServerEndpoint": ENDPOINT, "token": token, "caCertHashes": [pki.key_hash(authority)]}
    flags = [{"name": name, "value": value} for name, value in kubelet_service.flags(node, options).items()]
    return {
        "apiVersion": API,
        "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": discovery},
        "nodeRegistration": {
            "criSocket": kubelet.SOCKETS[options.cri],
            "kubeletExtraArgs": flags,
            "ignorePreflightErrors": NOT_NEEDED,
        },
    }


def _run(state: State, node: LabNode, script: str, files: dict[str, str], failure: str) -> None:
    for name, text in files.items():
        put = ["sh", "-ec", f"umask 077; mkdir -p {FOLDER}; cat > {FOLDER}/{name}"]
        shell.output(state, node.name, put, failure, SECONDS, stdin=text)
    shell.output(state, node.name, ["sh", "-ec", script], failure, SECONDS)
