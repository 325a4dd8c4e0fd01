"""Tells whose each process is, from its cgroup: a container's, a pod's sandbox's or the host's."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from support.cpu.allocation import RunningContainer

_POD = re.compile(r"[/-]pod([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12})")  # A static pod's has no dashes.


class Owner(NamedTuple):
    """The owner of a thread. Whatever is in a pod's cgroup but in none of its containers counts as its sandbox."""

    kind: Literal["container", "sandbox", "host", "kernel"]
    name: str
    pod_uid: str = ""


KERNEL = Owner("kernel", "the kernel")


def owner_of(cgroup: str, containers: Mapping[str, RunningContainer], pods: Mapping[str, str]) -> Owner:
    """Return the owner of a cgroup's processes. `containers` are by id, and `pods` has each pod's name by its UID."""
    if not (pod := _POD.search(cgroup)):
        units = [name for name in cgroup.split("/") if name.endswith((".service", ".scope"))]
        return Owner("host", units[0] if units else f"the cgroup {cgroup}")
    # CRI-O's monitor process has the container's id in the name of its cgroup, and is not in the container.
    for word in () if "conmon" in cgroup else re.split("[-:./]", cgroup):
        if container := containers.get(word):
            return Owner("container", container.name, container.pod_uid)
    uid = pod[1].replace("_", "-")
    return Owner("sandbox", f"the sandbox of {pods.get(uid, f'the pod with the UID {uid}')}", uid)
