"""Kubeconfigs, and the two clients that read them."""

import base64

import yaml

from support.cluster.api import Cluster
from support.cluster.client.connection import Connection
from support.cluster.shell import Shell
from support.kube.kinds import POD
from tests.cluster.servers import EXEC_OUTPUT


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def kubeconfig(cluster, user, name="test", current=True):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name if current else "",
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else yaml.safe_dump(content).encode())
    return path


def connect(context=None, timeout_scale=1):
    return Cluster(Connection(context), timeout_scale)


def run_in_pod(cluster):
    shell = Shell(cluster, POD.manifest("p", metadata={"namespace": "n"}))
    try:
        assert [shell.run_once("true"), shell.run_once("true")] == [EXEC_OUTPUT] * 2
    finally:
        shell.close()
