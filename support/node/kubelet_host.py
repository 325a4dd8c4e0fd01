"""What a kubelet checks of its host when it starts, and the program that will start."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe


@dataclass(frozen=True)
class KubeletHost:
    """The paths are only those of a kubelet that is a systemd service."""

    sysctls: dict[str, str]
    swap: list[str]  # The devices and files in use.
    cgroup_v1: bool
    states: dict[str, str]  # The further checkpoints by name, with every string emptied and every number a 0.
    present: dict[PurePosixPath, bool]  # Each path in the kubelet's flags and files. A secret one goes by its flag.
    logins: list[str]  # Those of them that its kubeconfig names.
    unusable: list[str]  # The program if it cannot be executed, and the unit if it is masked.
    clearing: list[str]  # The files of the unit that have a checkpoint removed before each start.
    changed: dict[str, tuple[int, int]]  # When the content and the inode of some files and folders last changed.
    program: str | None  # The path by which the running kubelet was started.
    replaced_by: str | None  # The version of another program that is at that path now. Empty if it does not tell.

    def has(self, path: str | None) -> bool | None:
        """Return whether the node has a path, or None if the probe has not looked for it."""
        return self.present.get(PurePosixPath(path)) if path else None


def _kubelet_host(files: NodeFiles) -> KubeletHost | None:
    def lines(name: str) -> list[str]:
        return (files.get(f"start-{name}") or "").splitlines()

    def pairs(name: str) -> dict[str, str]:
        return {key: value for key, _, value in (line.partition(" ") for line in lines(name))}

    if not lines("cgroups"):
        return None
    times = (line.split(" ", 2) for line in lines("changed"))
    return KubeletHost(
        sysctls={name.replace("/", "."): value for name, value in pairs("sysctl").items()},
        swap=lines("swap"),
        cgroup_v1=lines("cgroups") == ["1"],
        states=pairs("state"),
        present={PurePosixPath(path): word == "present" for word in ("present", "absent") for path in lines(word)},
        logins=lines("login"),
        unusable=lines("unusable"),
        clearing=lines("clearing"),
        changed={path: (int(content), int(inode)) for content, inode, path in times},
        program=files.get("start-program"),
        replaced_by=files.get("start-replaced"),
    )


KUBELET_HOST = Probe(SCRIPTS / "next_start.sh", _kubelet_host)
