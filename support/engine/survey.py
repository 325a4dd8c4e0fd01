"""Finds the nodes that a run may use, and the programs that are already installed in the cluster."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from support.cluster.api import ApiError, Cluster
from support.cluster.leases import RUN_LABEL
from support.errors import BadInput
from support.kube.kinds import CONFIG_MAP, NODE, POD, Object, name_of
from support.kube.nodes import kind_of_node
from support.report.model import NodeKind
from support.report.text import some_names
from support.settings import CoreSettings
from support.userfile import suggestion


def given_nodes(cluster: Cluster, settings: CoreSettings) -> list[tuple[Object, bool]]:
    """Return the nodes that the run may use, each with whether it is disposable. Raises BadInput if there are none."""
    if settings.bundle:
        settings = settings.model_copy(update={"nodes": settings.nodes or "all"})
    disposable = {} if settings.bundle else selected_nodes(cluster, "disposable", settings.disposable)
    nodes = disposable if settings.nodes is None else selected_nodes(cluster, "nodes", settings.nodes)
    if nodes and settings.node_names:
        named = {name: nodes[name] for name in settings.node_names if name in nodes}
        missing = [name for name in settings.node_names if name not in nodes]
        if missing:
            among = f"nodes={settings.nodes}" if settings.nodes else f"disposable={settings.disposable}"
            hint = suggestion(missing[0], nodes.keys() - named.keys())
            raise BadInput(f"settings: node_names: no node that matches {among} is named {some_names(missing)}{hint}")
        nodes = named
    if not nodes and settings.nodes:
        raise BadInput(f"settings: no node of context {cluster.connection.context} matches nodes={settings.nodes}")
    if not nodes:
        raise BadInput(
            f"no node of context {cluster.connection.context} is named or disposable, so nothing was created.\n"
            "  Name nodes, for what is harmless:  behave -D nodes=kubernetes.io/hostname=NODE\n"
            f"  Or spare one, for everything:      kubectl label node NODE {settings.disposable}\n"
            "  Or use the lab:                    nodespec run --lab"
        )
    return [(node, name in disposable) for name, node in nodes.items()]


def selected_nodes(cluster: Cluster, setting: str, selector: str) -> dict[str, Object]:
    """Return the nodes that a setting's selector matches, by name. Raises BadInput if it is not a selector."""
    try:
        return {
            name_of(node): _lean(node) for node in cluster.each(NODE, labels=None if selector == "all" else selector)
        }
    except ApiError as error:
        if error.status != 400:
            raise
        raise BadInput(f"settings: {setting}={selector} is not a label selector: {error}") from None


def _lean(node: Object) -> Object:
    node["metadata"].pop("managedFields", None)
    node["status"].pop("images", None)
    return node


def untested_kinds(nodes: Iterable[Object], tested: set[str]) -> list[NodeKind]:
    kinds: dict[str, NodeKind] = {}
    covered = set()
    for node in nodes:
        description = kind_of_node(node)
        kinds.setdefault(description, NodeKind(description=description, count=0, example=name_of(node))).count += 1
        if name_of(node) in tested:
            covered.add(description)
    return [kind for description, kind in kinds.items() if description not in covered]


@dataclass(frozen=True)
class Program:
    """A container that the suite did not start, and that runs one of the suite's subjects."""

    name: str
    namespace: str
    pod: str
    node: str | None
    image: str
    arguments: tuple[str, ...]
    config_maps: tuple[str, ...]
    running: bool

    def config_file(self, cluster: Cluster, *names: str) -> str:
        """Return the text of the first file in its ConfigMaps that has one of these names, if there is one."""
        for config_map in self.config_maps:
            files = (cluster.get(CONFIG_MAP, config_map, self.namespace) or {}).get("data") or {}
            if text := next(filter(None, map(files.get, names)), None):
                return str(text)
        return ""


def installed_programs(cluster: Cluster, *, wanted: Collection[str]) -> list[Program]:
    """Return the containers that run a wanted program, from one listing of pods. Other runs' pods do not count."""
    found = []
    for pod in cluster.each(POD, labels=f"!{RUN_LABEL}", fields="status.phase!=Succeeded,status.phase!=Failed"):
        for container in pod["spec"]["containers"]:
            words = (*container.get("command", []), *container.get("args", []))
            image = re.split("[:@]", container["image"].rpartition("/")[2])[0]
            names = [*(PurePosixPath(word).name for word in words[:1]), image]
            if name := next((each for each in names if each in wanted), None):
                volumes = pod["spec"].get("volumes", [])
                found.append(
                    Program(
                        name=name,
                        namespace=pod["metadata"]["namespace"],
                        pod=name_of(pod),
                        node=pod["spec"].get("nodeName"),
                        image=container["image"],
                        arguments=words,
                        config_maps=tuple(volume["configMap"]["name"] for volume in volumes if "configMap" in volume),
                        running=pod["status"].get("phase") == "Running",
                    )
                )
    return found
