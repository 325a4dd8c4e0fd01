"""What a bundle means to a command: which of its nodes is meant, and the shape that it gives the lab."""

import argparse
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from support.bundles.archives import SUFFIXES
from support.cluster.workspace import Workspace
from support.cpu.picture import CpuMap
from support.engine.run import connect, target_of
from support.engine.survey import given_nodes
from support.errors import BadInput, NotCaptured, NotRun
from support.kube.kinds import Object, name_of
from support.node.parts import Part
from support.node.sysfs_topology import offline_cpus_of
from support.node.target import TargetNode
from support.report.text import some_names
from support.report.view import CpuView, NodeView, NumaView, Views
from support.settings import CoreSettings


def only_node(workspace: Workspace, how_to_choose: str) -> Object:
    """Return the bundle's one node, or the one that the settings select. Raises BadInput if there are several."""
    nodes = [node for node, _ in given_nodes(workspace.cluster, workspace.settings)]
    if nodes[1:]:
        names = some_names([name_of(node) for node in nodes], 10)
        raise BadInput(f"{workspace.settings.bundle} has {names}: {how_to_choose}")
    return nodes[0]


def is_folder_or_archive(path: Path) -> bool:
    with suppress(OSError, EOFError):
        if path.is_dir() or (path.is_file() and (zipfile.is_zipfile(path) or tarfile.is_tarfile(path))):
            return True
    return path.name.endswith(SUFFIXES)


@contextmanager
def for_the_lab(args: argparse.Namespace, settings: CoreSettings) -> Iterator[argparse.Namespace]:
    """Yield the lab's options. If --like names a bundle, its node's shape is in a file that the lab reads."""
    if not ((like := getattr(args, "like", None)) and is_folder_or_archive(Path(like).expanduser())):
        yield args
        return
    workspace = connect(settings.model_copy(update={"bundle": Path(args.like).expanduser()}))
    target = target_of(workspace, only_node(workspace, "choose one with -D node_names=NODE"))
    try:
        shape = Views(format=1, nodes=[_shape_of(target)])
    except NotRun as reason:
        raise BadInput(f"--like: {target.name}{':' * isinstance(reason, NotCaptured)} {reason}") from None
    with TemporaryDirectory() as folder:
        (file := Path(folder, f"{target.name[:200]}.json")).write_text(shape.model_dump_json())
        yield argparse.Namespace(**vars(args) | {"like": str(file)})


def _shape_of(target: TargetNode) -> NodeView:
    topology = target.topology
    target.require(Part.NUMA)
    l3 = {cpu: min(cache) for cache in topology.l3_caches for cpu in cache}
    return NodeView(
        name=target.name,
        cpus=[
            CpuView(number=cpu, core=min(core.cpus), l3=l3.get(cpu, 0), socket=core.socket, numa_node=core.numa_node)
            for core in topology.cores
            for cpu in sorted(core.cpus)
        ],
        offline_cpus=sorted(offline_cpus_of(target.inspector.machine)),
        cpu_map=CpuMap(cores={}, reserved=[], holders={}),
        numa_nodes=[NumaView(number=number) for number in topology.numa_nodes],
    )
