"""Nodes, pods and runs for the API server's stand-in."""

from support.catalog import SUBJECTS, Settings
from support.cluster.workspace import Workspace
from support.engine.run import Run
from support.kube.kinds import NODE, POD
from tests.standin.server import SHORT_DEADLINES, ApiServer

STOCK_KUBELET = {"cpuManagerPolicy": "none", "evictionHard": {"memory.available": "100Mi"}}
STATIC_KUBELET = STOCK_KUBELET | {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0"}


def node(name, disposable=False, labels=(), annotations=(), taints=(), ready=True, cpus=12, capacity=(), **info):
    """Taints are written as kubectl writes them. `info` goes into nodeInfo."""
    labels = {"kubernetes.io/hostname": name} | dict(labels)
    if disposable:
        labels["nodespec.test/disposable"] = "true"
    resources = {"cpu": str(cpus), "memory": "16Gi", "pods": "110"} | dict(capacity)
    defaults = {
        "operatingSystem": "linux",
        "architecture": "amd64",
        "osImage": "Debian GNU/Linux 12",
        "kernelVersion": "6.1.0",
        "kubeletVersion": "v1.34.3",
        "containerRuntimeVersion": "containerd://1.7.24",
    }
    return NODE.manifest(
        name,
        metadata={"labels": labels, "annotations": dict(annotations)},
        spec={"taints": list(map(_taint, taints))} if taints else {},
        status={
            "capacity": resources,
            "allocatable": resources,
            "conditions": [{"type": "Ready", "status": str(ready), "lastHeartbeatTime": "2025-01-01T00:00:00Z"}],
            "nodeInfo": defaults | info,
        },
    )


def _taint(text):
    pair, _, effect = text.partition(":")
    key, _, value = pair.partition("=")
    return {"key": key, "effect": effect} | ({"value": value} if value else {})


def pod(name, on, cpu=None, guaranteed=True, namespace="default", labels=(), phase="Running", image="app:1", **spec):
    """One container, named app, whose id is the pod's name. Without `cpu` the pod is best-effort."""
    amounts = {"cpu": str(cpu), "memory": "100Mi"}
    resources = {} if cpu is None else {"requests": amounts} | ({"limits": amounts} if guaranteed else {})
    status = {
        "name": "app",
        "containerID": f"containerd://{name}",
        "state": {"running" if phase == "Running" else "waiting" if phase == "Pending" else "terminated": {}},
        "resources": resources,
    }
    return POD.manifest(
        name,
        metadata={"namespace": namespace, "labels": dict(labels), "uid": f"uid-of-{name}"},
        spec={"nodeName": on, "containers": [{"name": "app", "image": image, "resources": resources}]} | spec,
        status={
            "phase": phase,
            "qosClass": "BestEffort" if cpu is None else "Guaranteed" if guaranteed else "Burstable",
            "containerStatuses": [status],
        },
    )


def api_server(*objects, kubelet=STATIC_KUBELET):
    """A server with these objects, on which each node's kubelet answers with these settings."""
    server = ApiServer(*objects)
    server.kubelets = {name: dict(kubelet) for name in server.names(NODE)}
    return server


def workspace_on(server, **settings):
    settings = Settings(**{"nodes": "all", "timeout_scale": SHORT_DEADLINES} | settings)
    return Workspace(server.cluster(settings.timeout_scale), settings)


def run_on(server, passive=False, **settings):
    """A run that is given every node, unless the settings say otherwise."""
    return Run(workspace_on(server, **settings), passive, subjects=SUBJECTS)
