"""The settings and the usage of every cgroup that has a process, and of those above it."""

import re
from collections import defaultdict
from dataclasses import dataclass

from support.node.cgroups import MOUNT
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe

ROOT = "/"
_USAGE = (".current", ".usage_in_bytes", "cgroup.controllers")


@dataclass(frozen=True)
class CgroupTree:
    """Each cgroup's files, by its path. On cgroup v1 those of all hierarchies stand together."""

    settings: dict[str, dict[str, str]]  # The lines of a file are joined by semicolons.
    usage: dict[str, dict[str, str]]
    legacy: bool  # Whether it is cgroup v1.

    def file(self, cgroup: str, name: str) -> str:
        """Return the path of a cgroup's file on the node."""
        hierarchy = f"/{name.partition('.')[0]}" if self.legacy else ""
        return f"{MOUNT}{hierarchy}{cgroup.rstrip('/')}/{name}"

    def used(self, cgroup: str, controller: str) -> int | None:
        """Return what is charged to a cgroup by a controller such as `memory` or `hugetlb.2MB`."""
        text = self.usage.get(cgroup, {}).get(controller + _USAGE[self.legacy])
        return int(text) if text else None


def parent_of(cgroup: str) -> str:
    return cgroup.rpartition("/")[0] or ROOT


def upwards(cgroup: str) -> list[str]:
    """Return a cgroup and those above it, without the root."""
    found = []
    while cgroup != ROOT:
        found.append(cgroup)
        cgroup = parent_of(cgroup)
    return found


def _tree(files: NodeFiles) -> CgroupTree:
    lines = [line.split("\t") for line in (files.get("cgroup") or "").splitlines()]
    legacy = not any(folder == MOUNT for folder, *_ in lines)
    mount = re.compile(f"{MOUNT}/[^/]+" if legacy else MOUNT)
    settings: dict[str, dict[str, str]] = defaultdict(dict)
    usage: dict[str, dict[str, str]] = defaultdict(dict)
    for folder, *pairs in lines:
        cgroup = mount.sub("", folder, count=1) or ROOT
        for name, _, value in (pair.partition("=") for pair in pairs):
            (usage if name.endswith(_USAGE) else settings)[cgroup][name] = value
    return CgroupTree(dict(settings), dict(usage), legacy)


CGROUP_TREE = Probe(SCRIPTS / "cgroup_tree.sh", _tree)
