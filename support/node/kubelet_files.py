"""The files that a kubelet reads when it starts: its configuration, its unit and the device manager's checkpoint."""

from dataclasses import dataclass

from support.node.devices import AssignedDevice, device_checkpoint_in
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe

CONTENT = "config:"  # Starts each line of a configuration file in a reading. Those may hold secrets.


@dataclass(frozen=True)
class KubeletFiles:
    """The kubelet's files on a node. Times are in seconds since 1970."""

    contents: dict[str, str]  # Of each configuration file, by path.
    config_times: dict[str, int]
    unit_times: dict[str, int]  # Of the systemd unit, its drop-ins and its environment files.
    devices: dict[tuple[str, str], list[AssignedDevice]] | None  # By pod and container. None if unreadable.


def _kubelet_files(files: NodeFiles) -> KubeletFiles:
    def times(name: str) -> dict[str, int]:
        pairs = (line.split(" ", 1) for line in (files.get(name) or "").splitlines())
        return {path: int(time) for time, path in pairs}

    contents = {path: files.get(CONTENT + path) or "" for path in times("config-file")}
    checkpoint = device_checkpoint_in(files)
    return KubeletFiles(contents, times("config-file"), times("unit-file"), checkpoint.assigned if checkpoint else None)


KUBELET_FILES = Probe(SCRIPTS / "kubelet_files.sh", _kubelet_files)
