"""A node's name and versions, from the files of a bundle that has no Node object."""

import re

from support.bundles.tree import Tree
from support.kube.kinds import NODE, Object

_HOST_NAMES = ("sos_commands/host/hostname", "proc/sys/kernel/hostname", "etc/hostname", "hostname")


def node_name(text: str) -> str:
    """Return the text as a name that a node could have."""
    return re.sub(r"[^a-z0-9.]+", "-", text.lower())[:253].strip("-.") or "node"


def host_name(tree: Tree) -> str:
    return tree.first_text(*_HOST_NAMES).strip().partition("\n")[0]


def node_from_files(name: str, tree: Tree | None = None) -> Object:
    """Return a Node object with the name, and with the versions that the files tell."""
    return NODE.manifest(name, spec={}, status={"nodeInfo": _versions(tree) if tree else {}})


def _versions(tree: Tree) -> dict[str, str]:
    kernel = tree.first_text("proc/sys/kernel/osrelease") or _found(
        r"Linux version (\S+)", tree.first_text("proc/version")
    )
    packages = tree.first_text("installed-debs", "installed-rpms")
    kubelet = _found(r"^Kubernetes v(\S+)", tree.first_text("kubelet/version"))  # In a capture from a shell.
    kubelet = kubelet or _found(r"^(?:[ih]i +)?kubelet[- ]+(\d+\.\d+\.\d+)", packages)
    return {
        "kernelVersion": kernel or _found(r"^Linux \S+ (\S+)", tree.first_text("uname")),
        "osImage": _found(r'^PRETTY_NAME="?([^"\n]*)', tree.first_text("etc/os-release", "usr/lib/os-release")),
        "kubeletVersion": kubelet and f"v{kubelet}",
    }


def _found(pattern: str, text: str) -> str:
    return match[1] if (match := re.search(pattern, text, re.MULTILINE)) else ""
