"""The control plane's keys and command lines. Paths are relative to the lab's folder."""

from pathlib import Path

from lab import network
from lab.build.debian import Debian
from lab.control import pki
from lab.options import Options

SERVER = f"https://{network.API_ADDRESS}:{network.API_PORT}"
ETCD = "http://127.0.0.1:2379"
API_NAMES = ("kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
CA_FILE = "keys/ca.crt"
ADMIN = "admin.conf"
TOKEN_KEY_FILE = "keys/tokens.key"

ETCD_FLAGS = {
    "data-dir": "etcd",
    "listen-client-urls": ETCD,
    "advertise-client-urls": ETCD,
    "listen-peer-urls": "http://127.0.0.1:2380",
    "unsafe-no-fsync": "true",
    "log-level": "warn",
}
API_SERVER_FLAGS = {
    "etcd-servers": ETCD,
    "bind-address": network.API_ADDRESS,
    "advertise-address": network.API_ADDRESS,
    "secure-port": str(network.API_PORT),
    "service-cluster-ip-range": network.SERVICES,
    "tls-cert-file": "keys/server.crt",
    "tls-private-key-file": "keys/server.key",
    "client-ca-file": CA_FILE,
    "authorization-mode": "Node,RBAC",
    "enable-admission-plugins": "NodeRestriction",
    "allow-privileged": "true",
    "service-account-issuer": f"https://{API_NAMES[-1]}",
    "service-account-key-file": TOKEN_KEY_FILE,
    "service-account-signing-key-file": TOKEN_KEY_FILE,
    "kubelet-certificate-authority": CA_FILE,
    "kubelet-client-certificate": "keys/kubelet-client.crt",
    "kubelet-client-key": "keys/kubelet-client.key",
    "kubelet-preferred-address-types": "InternalIP",
}
CONTROLLER_MANAGER_FLAGS = {
    "kubeconfig": "keys/kube-controller-manager.conf",
    "leader-elect": "false",
    "secure-port": "0",
    "use-service-account-credentials": "true",
    "service-account-private-key-file": TOKEN_KEY_FILE,
    "root-ca-file": CA_FILE,
    "flex-volume-plugin-dir": "flexvolume",
    # Longer than the slowest restart of an emulated kubelet.
    "node-monitor-grace-period": "10m",
    "node-startup-grace-period": "10m",
    # Deleting a namespace takes a request for each kind of object.
    "kube-api-qps": "200",
    "kube-api-burst": "300",
}
SCHEDULER_FLAGS = {"kubeconfig": "keys/kube-scheduler.conf", "leader-elect": "false", "secure-port": "0"}
# kubeadm's nodes log in with a token and then ask for a client certificate. Their serving ones cannot be verified.
FOR_KUBEADM = {
    "kube-apiserver": {"enable-bootstrap-token-auth": "true", "kubelet-certificate-authority": ""},
    "kube-controller-manager": {
        "controllers": "*,bootstrapsigner",
        "cluster-signing-cert-file": CA_FILE,
        "cluster-signing-key-file": "keys/ca.key",
    },
}


def keys(authority: pki.Authority) -> dict[str, str]:
    """Return the contents of the files that the control plane's flags expect in keys/, by file name."""
    server = authority.server(API_NAMES, [network.API_ADDRESS, "127.0.0.1"])
    client = authority.client("kube-apiserver-kubelet-client", "system:masters")
    return {
        "ca.crt": authority.certificate,
        "ca.key": authority.key,
        "server.crt": server.certificate,
        "server.key": server.key,
        "kubelet-client.crt": client.certificate,
        "kubelet-client.key": client.key,
        "tokens.key": pki.signing_key(),
        "kube-controller-manager.conf": authority.kubeconfig(SERVER, "system:kube-controller-manager"),
        "kube-scheduler.conf": authority.kubeconfig(SERVER, "system:kube-scheduler"),
    }


def commands(options: Options, binaries: dict[str, Path], debian: Debian) -> dict[str, list[str]]:
    gates = ",".join(f"{name}={str(on).lower()}" for name, on in options.feature_gates.items())
    programs = {
        "kube-apiserver": API_SERVER_FLAGS,
        "kube-controller-manager": CONTROLLER_MANAGER_FLAGS,
        "kube-scheduler": SCHEDULER_FLAGS,
    }
    if options.kubeadm:
        programs |= {name: programs[name] | flags for name, flags in FOR_KUBEADM.items()}
    return {"etcd": [*debian.command("etcd"), *_flags(ETCD_FLAGS)]} | {
        name: [str(binaries[name]), *_flags(flags | {"feature-gates": gates})] for name, flags in programs.items()
    }


def _flags(values: dict[str, str]) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items() if value]
