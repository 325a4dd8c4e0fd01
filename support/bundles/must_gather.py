"""The nodes of OpenShift's must-gather: each has a Node object, and a sysinfo.tgz from `gather_ppc`."""

import gzip
import json
import zlib
from base64 import b64decode
from collections.abc import Callable
from functools import cache, lru_cache, partial
from io import BytesIO
from typing import Annotated
from urllib.parse import unquote_to_bytes

from pydantic import AliasPath, BaseModel, Field

from support.bundles.api_objects import Node, load
from support.bundles.copied_node import Besides, CopiedNode
from support.bundles.identity import node_from_files, node_name
from support.bundles.kubelet import config_of, no_config
from support.bundles.tree import Tree
from support.cpu.cpulist import HIGHEST, Cpus
from support.errors import NotCaptured
from support.kube.kinds import Object, annotations_of
from support.userfile import SIZE_LIMIT

NODE_OBJECTS = "cluster-scoped-resources/core/nodes"
MACHINE_CONFIGS = "cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigs"
CURRENT_CONFIG = "machineconfiguration.openshift.io/currentConfig"
KUBELET_FILE = "/etc/kubernetes/kubelet.conf"


class _NumaNode(BaseModel):
    ID: int = 0


class _Topology(BaseModel):
    nodes: list[_NumaNode] = []


class _Devices(BaseModel):
    resource_name: str = ""
    device_ids: list[str] = []
    topology: _Topology = _Topology()


class _Container(BaseModel):
    name: str
    cpu_ids: list[Annotated[int, Field(ge=0, le=HIGHEST)]] = []
    devices: list[_Devices] = []


class _Pod(BaseModel):
    name: str
    namespace: str
    containers: list[_Container] = []


class _PodResources(BaseModel):
    pod_resources: list[_Pod] = []


class _Contents(BaseModel):
    source: str = ""
    compression: str = ""


class _File(BaseModel):
    path: str
    contents: _Contents = _Contents()


class _MachineConfig(BaseModel):
    files: list[_File] = Field([], validation_alias=AliasPath("spec", "config", "storage", "files"))


def is_must_gather(tree: Tree) -> bool:
    return tree.is_folder(NODE_OBJECTS) or bool(tree.glob("nodes/*/sysinfo.tgz"))


def nodes_of(tree: Tree) -> list[CopiedNode]:
    objects = (load(tree, path, Node).as_object() for path in tree.glob(f"{NODE_OBJECTS}/*.yaml"))
    real = {node["metadata"]["name"]: node for node in objects}
    folders = {path.split("/")[1] for path in tree.glob("nodes/*/sysinfo.tgz")}
    nodes = {name: real.get(name) or node_from_files(node_name(name)) for name in sorted(folders | real.keys())}
    configs = cache(partial(_kubelet_config, tree))
    return [
        CopiedNode(node, name in real, partial(_sysinfo, tree, name), partial(_besides, tree, name, node, configs))
        for name, node in nodes.items()
    ]


@lru_cache(maxsize=1)
def _sysinfo(tree: Tree, name: str) -> Tree:
    if not tree.entry(path := f"nodes/{name}/sysinfo.tgz"):
        raise NotCaptured(path)
    return tree.under(path)


def _besides(tree: Tree, name: str, node: Object, configs: Callable[[str], Object]) -> Besides:
    config = configs(annotations_of(node).get(CURRENT_CONFIG, ""))
    if not tree.text(path := f"nodes/{name}/podresources.json"):  # It is empty if the kubelet did not answer.
        return Besides(config)
    pods = {f"{pod.namespace}/{pod.name}": pod.containers for pod in load(tree, path, _PodResources).pod_resources}
    pinned = {title: {each.name: Cpus(each.cpu_ids) for each in own if each.cpu_ids} for title, own in pods.items()}
    entries = [
        {
            "PodUID": title,
            "ContainerName": container.name,
            "ResourceName": each.resource_name,
            "DeviceIDs": {each.topology.nodes[0].ID if each.topology.nodes else -1: each.device_ids},
        }
        for title, own in pods.items()
        for container in own
        for each in container.devices
    ]
    return Besides(config, pinned, json.dumps({"Data": {"PodDeviceEntries": entries}}))


def _kubelet_config(tree: Tree, machine_config: str) -> Object:
    """Return the settings that a rendered MachineConfig gives the kubelet. Its unit has a flag for systemReserved."""
    if not tree.entry(path := f"{MACHINE_CONFIGS}/{machine_config}.yaml"):
        return no_config()
    files = {each.path: each.contents for each in load(tree, path, _MachineConfig).files}
    config = config_of({KUBELET_FILE: _decoded(files[KUBELET_FILE]) if KUBELET_FILE in files else None}, {})
    config.pop("systemReserved", None)
    return config


def _decoded(contents: _Contents) -> bytes | None:
    kind, _, data = contents.source.partition(",")
    try:
        content = b64decode(data) if kind.endswith(";base64") else unquote_to_bytes(data)
        if contents.compression == "gzip":
            content = gzip.GzipFile(fileobj=BytesIO(content)).read(SIZE_LIMIT + 1)
    except (ValueError, OSError, EOFError, zlib.error):
        return None
    return content if kind.startswith("data:") else None
