"""Reads the file of --like: the output of `lscpu -p` or `lscpu -e`, or of `nodespec show -o json`."""

import json
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from lab.shape.lscpu import MOST_CPUS, MOST_NUMA_NODES, parse_lscpu, shape_of
from lab.shape.model import Cpu, Shape
from support.report.view import NodeView, Views

SIZE_LIMIT = 16 * 1024 * 1024


def read_shape(path: Path) -> Shape:
    """Return the shape in a file. Raises ValueError, with the cause, for anything else."""
    try:
        with path.open("rb") as file:
            content = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > SIZE_LIMIT:
        raise ValueError(f"{path} is larger than 16 MiB")
    text = content.decode(json.detect_encoding(content), errors="replace")
    return _parse_views(text, path) if text.lstrip().startswith("{") else parse_lscpu(text, path)


def _parse_views(text: str, path: Path) -> Shape:
    try:
        views = Views.model_validate_json(text).nodes
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{key}: " for key in [".".join(map(str, first["loc"]))] if key)
        raise ValueError(f"{path} is not the output of `nodespec show -o json`: {where}{first['msg']}") from None
    shapes = {_shape(view, path): view.name for view in views}
    if len(shapes) != 1:
        found = f"{' and '.join(list(shapes.values())[:2])}, which differ" if shapes else "no node"
        raise ValueError(f"{path} has {found}: give the output of `nodespec show -o json NODE`")
    return next(iter(shapes))


def _shape(view: NodeView, path: Path) -> Shape:
    found: dict[int, Cpu | None] = dict.fromkeys(view.offline_cpus)
    found |= {cpu.number: Cpu(cpu.socket, cpu.l3, cpu.core, cpu.numa_node) for cpu in view.cpus}
    used = {cpu.numa_node for cpu in view.cpus}
    if not used or min(*found, *used) < 0 or max(found) >= MOST_CPUS or max(used) >= MOST_NUMA_NODES:
        raise ValueError(f"{path}: {view.name} must have CPUs below {MOST_CPUS}, on NUMA nodes below {MOST_NUMA_NODES}")
    return replace(shape_of(found), cpuless_numa_nodes=len({each.number for each in view.numa_nodes} - used))
