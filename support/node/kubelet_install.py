"""How a node's kubelet is started and configured, found from its running process."""

import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from support.errors import NotRun
from support.flags import flags_in
from support.kube.kinds import Object, annotations_of
from support.kube.patches import merge_patch
from support.kubelet.table import setting
from support.node.files import NodeFiles
from support.userfile import go_values

DEFAULT_ROOT = "/var/lib/kubelet"


@dataclass(frozen=True)
class KubeletInstall:
    """A running kubelet's systemd unit, command-line flags and working folder."""

    unit: str | None  # None unless systemd itself started the kubelet.
    flags: dict[str, str]
    folder: PurePosixPath

    def path(self, flag: str) -> str | None:
        return str(self.folder / self.flags[flag]) if self.flags.get(flag) else None

    def require_changeable(self, changes: Object) -> None:
        """Raise NotRun unless the suite can restart this kubelet and make these changes in its files."""
        if not self.unit:
            raise NotRun("has a kubelet that is not a systemd service of its own, so it cannot be restarted")
        if changes and not (self.path("config") or self.path("config-dir")):
            raise NotRun("has a kubelet with no configuration file to change")
        flags = (setting(key).flag for key in changes if key != "featureGates")
        overriding = [flag for flag in flags if flag in self.flags]
        if any(gate in self.flags.get("feature-gates", "") for gate in changes.get("featureGates", {})):
            overriding.append("feature-gates")
        if overriding:
            raise NotRun(f"has a kubelet whose flag --{overriding[0]} overrides its file; move it into the file")


def install_in(files: NodeFiles) -> KubeletInstall | None:
    """Return how the node's own kubelet was started, or None if none is found. Ignore kubelets inside pods."""
    pids = [pid for pid in files.numbers(r"/proc/(\d+)/cgroup") if "kubepods" not in files[f"/proc/{pid}/cgroup"]]
    if not pids:
        return None
    process = f"/proc/{min(pids)}"
    service = re.search(r"/([^/\n]+\.service)$", files[f"{process}/cgroup"], re.MULTILINE)
    started_by_systemd = files.fields(f"{process}/status", ":").get("PPid") == "1"
    return KubeletInstall(
        unit=service[1] if service and started_by_systemd else None,
        flags=flags_in(files[f"{process}/cmdline"].splitlines()[1:]),
        folder=PurePosixPath(files[f"{process}/cwd"] or "/"),
    )


def require_no_operator(node: Object) -> None:
    """Raise NotRun if the Machine Config Operator, Talos or Bottlerocket manages the kubelet's settings."""
    system = node["status"]["nodeInfo"]["osImage"]
    if "machineconfiguration.openshift.io/currentConfig" in annotations_of(node):
        raise NotRun("has a kubelet whose settings belong to the Machine Config Operator")
    if system.startswith(("Talos", "Bottlerocket")):
        raise NotRun(f"has a kubelet whose settings belong to the API of {system}")


def rewritten(originals: dict[str, bytes], changes: Object) -> dict[str, bytes]:
    """Return the contents of the configuration files with the changes made. `originals` is lowest priority first.

    A drop-in cannot clear a key of an earlier file. So the first file takes the changes, and every later one loses the
    keys that would override them.
    """
    contents = {}
    for position, (path, original) in enumerate(originals.items()):
        before = go_values(Path(path), original) or {}
        after = merge_patch(before, _cleared(changes) if position else changes)
        contents[path] = original if after == before else json.dumps(after, indent=2).encode()
    return contents


def _cleared(changes: Object) -> Object:
    return {key: _cleared(value) if isinstance(value, dict) else None for key, value in changes.items()}
