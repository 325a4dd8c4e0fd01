"""Tells in which container each process was started, from what the kubelet has mounted for it."""

from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe


def _containers(files: NodeFiles) -> dict[int, tuple[str, str]]:
    """Return the UID of the pod and the name of the container, by process id. A sandbox has no such mount."""
    lines = (line.split() for line in (files.get("container-of") or "").splitlines())
    return {int(pid): (uid, name) for uid, name, *pids in lines for pid in pids}


MOUNTS = Probe(SCRIPTS / "mounts.sh", _containers)
