"""Recognises what a folder or an archive holds, and finds its nodes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from support.bundles import capture, must_gather, shell_capture
from support.bundles.api_objects import NodeList, load
from support.bundles.archives import SUFFIXES
from support.bundles.copied_node import CopiedNode
from support.bundles.identity import host_name, node_from_files, node_name
from support.bundles.source import NodeSource
from support.bundles.tree import Tree
from support.errors import BadInput
from support.kube.kinds import Object, name_of

MOST_LEVELS = 4  # Of folders and archives above a node's files.
MOST_FOLDERS = 2000  # That are looked into for those.
MOST_ARCHIVES = 50  # In a bundle, apart from a must-gather's. All of these stay open.
_SIGNS = (capture.INDEX, shell_capture.INDEX, "sys/devices", "proc/cmdline", "proc/cpuinfo", "proc/interrupts")


@dataclass(frozen=True)
class Bundle:
    """The nodes that a folder or an archive describes, by name."""

    path: Path
    kind: str  # Such as "a sosreport".
    nodes: dict[str, NodeSource]


@lru_cache(maxsize=2)
def open_bundle(path: Path) -> Bundle:
    """Raises BadInput if the path holds no node, or is an archive that is damaged or too large."""
    nodes: dict[str, NodeSource] = {}
    places: dict[str, str] = {}
    kinds = set()
    for tree in _Search().roots_in(Tree.at(path)):
        kind, found = _nodes_of(tree)
        kinds.add(kind)
        for each in found:
            if (name := name_of(each.node)) in nodes:
                raise BadInput(f"both {places[name]} and {tree.title} describe the node {name}: give one of them")
            nodes[name], places[name] = each, tree.title
    if not nodes:
        raise BadInput(f"{path} is no capture, sosreport or must-gather, and has no copy of a node's proc/ or sys/")
    return Bundle(path, " and ".join(sorted(kinds)), nodes)


def _nodes_of(tree: Tree) -> tuple[str, Sequence[NodeSource]]:
    if tree.entry(capture.INDEX):
        taken, nodes = capture.nodes_of(tree)
        return f"a capture of {taken:%Y-%m-%d %H:%M %Z}", nodes
    if tree.entry(shell_capture.INDEX):
        return "a capture from a shell", [shell_capture.ShellNode(tree)]
    if must_gather.is_must_gather(tree):
        return "a must-gather", must_gather.nodes_of(tree)
    name = node_name(host_name(tree) or _stem(tree.title))
    real = _node_in_sosreport(tree, name)
    node = CopiedNode(real or node_from_files(name, tree), bool(real), lambda: tree.under(""))
    return "a sosreport" if tree.is_folder("sos_commands") else "a copy of /proc or /sys", [node]


def _node_in_sosreport(tree: Tree, name: str) -> Object | None:
    """Return the Node object, which sos has only from a node with an administrator's kubeconfig."""
    for path in tree.glob("sos_commands/kubernetes/*/kubectl*_get_-o_json_nodes"):
        with suppress(BadInput):  # It holds kubectl's complaint if the API server was down.
            return next(
                (each.as_object() for each in load(tree, path, NodeList).items if each.metadata.name == name), None
            )
    return None


def _stem(title: str) -> str:
    name = Path(title).absolute().name
    return next((name.removesuffix(suffix) for suffix in SUFFIXES if name.endswith(suffix)), name)


class _Search:
    """Looks for the folders that hold a node or a must-gather. It opens an archive only in a folder that has none."""

    def __init__(self) -> None:
        self._folders = self._archives = 0

    def roots_in(self, tree: Tree, level: int = 0) -> list[Tree]:
        if must_gather.is_must_gather(tree) or any(map(tree.entry, _SIGNS)):
            return [tree]
        names = [name for name in tree.names("") if not tree.link(name)] if level < MOST_LEVELS else []
        for inner in (self._folders_in(tree, names), self._archives_in(tree, names)):
            if found := [root for each in inner for root in self.roots_in(each, level + 1)]:
                return found
        return []

    def _folders_in(self, tree: Tree, names: list[str]) -> Iterator[Tree]:
        for name in filter(tree.is_folder, names):
            self._folders += 1
            if self._folders > MOST_FOLDERS:
                raise BadInput(f"gave up at {tree.title}, after {MOST_FOLDERS:,} folders. Give the bundle's own folder")
            yield tree.under(name)

    def _archives_in(self, tree: Tree, names: list[str]) -> Iterator[Tree]:
        archives = [name for name in names if name.endswith(SUFFIXES) and not tree.is_folder(name)]
        self._archives += len(archives)
        if self._archives > MOST_ARCHIVES:
            raise BadInput(f"{tree.title} has more than {MOST_ARCHIVES} archives. Give one of them")
        return map(tree.under, archives)
