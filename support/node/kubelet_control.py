"""Restarts a kubelet with other settings, and restores the original ones."""

import base64
import secrets
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from support import redaction
from support.cluster.pods import containers_of, has_ended, pod_title
from support.cluster.shell import ShellLost
from support.cluster.taints import is_reconfigured, set_taint
from support.deadlines import Wait, attempts
from support.errors import NotRun, SuiteError
from support.kube.kinds import Object
from support.kube.nodes import LIFECYCLE_TAINTS, ready_condition
from support.node.api_node import ApiNode
from support.node.containers import asks_for_pinning, kubelet_uid
from support.node.files import NodeFiles
from support.node.inspector import ON_NODE, Inspector
from support.node.kubelet_install import rewritten
from support.node.plugins import await_plugins
from support.node.record import KubeletChange, record_change

FOLDER = "/var/lib/nodespec"  # Where stage_kubelet.sh keeps its files.


class PinnedPodArrived(NotRun):
    """Somebody else's pinned pod cancelled a restart. The kubelet's settings and checkpoints are unchanged."""

    def __init__(self, node: str, pod: str) -> None:
        super().__init__(f"{node} would need a kubelet restart under the pinned pod {pod}, which has just arrived")
        self.pod = pod


class NoRoomOnDisk(SuiteError):
    """A full or unwritable disk cancelled a restart, which might have left the node without a kubelet."""


class KubeletRolledBack(SuiteError):
    """A kubelet did not come back, and the node has put its original settings and hardware back."""

    @property
    def exited(self) -> bool:
        """Whether the kubelet exited. Otherwise the node has only waited in vain for the run's confirmation."""
        return "\n(it exited)\n" in str(self)


@dataclass(frozen=True)
class SysfsWrite:
    """A write to a file of sysfs, and the write that undoes it. No part has a space."""

    path: str
    value: str
    undo_path: str
    undo_value: str


def pinned_pods(pods: list[Object], static_memory: bool = False) -> list[str]:
    """Return the pods that would lose their CPUs, or their memory nodes, if the kubelet lost its checkpoints."""
    return [
        pod_title(pod)
        for pod in pods
        if not has_ended(pod)
        and (
            any(asks_for_pinning(pod, each) for each in containers_of(pod))
            or (static_memory and pod["status"].get("qosClass") == "Guaranteed")
        )
    ]


class KubeletControl:
    """Restarts one node's kubelet. An unsafe restart is cancelled with PinnedPodArrived or NoRoomOnDisk."""

    def __init__(self, node: ApiNode, inspector: Inspector) -> None:
        self.awaits_plugins = True  # Whether a restart lasts until the node offers its devices again.
        self._cluster = node.cluster
        self._inspector = inspector
        self._node = node
        self._name = node.name

    def switch(self, changes: Object, recorded: KubeletChange | None = None) -> None:
        """Restart the kubelet with its original settings plus these changes.

        The node is tainted while there are any. Pass `recorded` if its change record already has the change.
        """
        with self._cluster.timing(Wait.KUBELET_RESTART):
            change = self._stage(changes, recorded)
            was_tainted = is_reconfigured(self._cluster.refresh(self._node.node))
            self._taint(was_tainted or bool(changes))
            try:
                self._restart(change, "next")
            except PinnedPodArrived:
                self._taint(was_tainted)
                raise
            self._taint(bool(changes))

    def restart(self, write: SysfsWrite | None = None) -> None:
        """Restart the kubelet, keeping its current settings and checkpoints. The write is done while it is stopped."""
        with self._cluster.timing(Wait.KUBELET_RESTART):
            change = self._stage({})
            if write:
                self._write("alter", "later", *astuple(write))
            self._restart(change, "unchanged")

    def upgrade(self, program: str, newer: str) -> None:
        """Like `restart`, with another program on the node in the kubelet's place. A change of settings undoes it."""
        with self._cluster.timing(Wait.KUBELET_RESTART):
            change = self._stage({})
            self._write("upgrade", program, newer)
            self._restart(change, "unchanged")

    def restart_after(self, meanwhile: Callable[[], object]) -> None:
        """Stop the kubelet and call `meanwhile`. The node starts the kubelet again by itself, ten seconds later."""
        with self._cluster.timing(Wait.KUBELET_RESTART):
            self._restart(self._stage({}), "slowly", meanwhile)

    def reboot(self) -> None:
        """Reboot the node, keeping the kubelet's current settings and checkpoints."""
        with self._cluster.timing(Wait.REBOOT):
            self._restart(self._stage({}), "reboot")

    def alter(self, write: SysfsWrite) -> None:
        """Write to sysfs while the kubelet runs. `revert` undoes it, and so does any change of the settings."""
        self._stage({})
        self._write("alter", "now", *astuple(write))

    def revert(self) -> None:
        """Undo the writes, and what the kernel has reset because of them. Raises SuiteError if it refuses one."""
        left = self._write("revert")
        if refused := [f"{left[path]} for {path}" for path in left.paths]:
            raise SuiteError(
                f"the kernel of {self._name} refuses to take back {', '.join(refused)}. "
                f"Run `nodespec clean` to try again. To do without, delete `undo` and `resets` in {FOLDER} first"
            )

    def seconds_changed(self) -> range:
        """Return the time from the run's first change to its last restart, in Unix time by the node's clock."""
        status = self._on_node("status")
        first, last = status.get("staged"), status.get("stopped")
        return range(int(first), int(last.split()[1]) + 1) if first and last else range(0)

    def needs_undoing(self, change: KubeletChange) -> bool:
        """Return whether the node still has the change. Raises SuiteError if somebody else has edited the files."""
        found = self._on_node("compare", *change.files)
        if edited := found.get("edited"):
            raise SuiteError(
                f"on {self._name}, somebody has edited {edited} since the run changed it. "
                "Merge the two by hand, delete /var/lib/nodespec there, and run `nodespec clean`"
            )
        return found.get("changed") is not None

    def undo(self, change: KubeletChange) -> None:
        with self._cluster.timing(Wait.KUBELET_RESTART):
            self._require_disk_space(change)
            self._restart(change, "original")

    def forget(self) -> None:
        """Delete what the run has stored on the node, including the copies of the original files."""
        self._write("forget")

    @cached_property
    def _originals(self) -> dict[str, bytes]:
        install = self._inspector.kubelet
        assert install, "the planner has seen to this"
        files = self._on_node("read", install.path("config") or "", install.path("config-dir") or "")
        return {path: base64.b64decode(files[path]) for path in files.paths}

    def _stage(self, changes: Object, recorded: KubeletChange | None = None) -> KubeletChange:
        install = self._inspector.kubelet
        assert install, "the planner has seen to this"
        change = KubeletChange(unit=install.unit or "", root=self._inspector.kubelet_root, files=[*self._originals])
        if recorded and recorded.files != change.files:
            raise SuiteError(f"the kubelet of {self._name} no longer has the configuration files that the run changed")
        self._require_disk_space(change)
        if not recorded:
            record_change(self._cluster, self._node.node, self._node.workspace.id, kubelet=change)
        contents = rewritten(self._originals, changes).items()
        words = (word for path, data in contents for word in (path, base64.b64encode(data).decode()))
        self._write("stage", change.root, *words)
        return change

    def _require_disk_space(self, change: KubeletChange) -> None:
        found = self._write("room", f"{change.root}/cpu_manager_state", *change.files)
        for folder in found.paths:
            why = found[folder].splitlines()[0]
            state = "the disk is full" if "No space" in why else "the disk cannot be written"
            raise NoRoomOnDisk(f"on {self._name} {state} at {folder}" + (f" ({why})" if why else ""))

    def _restart(self, change: KubeletChange, source: str, meanwhile: Callable[[], object] = bool) -> None:
        token = secrets.token_hex(4)
        seconds = self._cluster.seconds(Wait.KUBELET_RESTART)
        before, ids = self._cluster.refresh(self._node.node), self._uids_of_our_pods_and_all()

        def arguments(source: str, seconds: float) -> list[str]:
            return [token, change.unit, change.root, str(round(seconds)), source, *ids, *change.files]

        patience = 2 * seconds  # Doubled, so that the node has time to roll back and say why.
        if source == "reboot":
            watcher = ["/bin/sh", f"{FOLDER}/switch.sh", FOLDER, *arguments("booted", patience)]
            self._write("arm", change.unit, f"exec {shlex.join(watcher)}")
            patience = self._cluster.seconds(Wait.REBOOT)
        self._cluster.before_write()
        with suppress(ShellLost):  # The exec goes through the kubelet, which may stop before the reply arrives.
            self._inspector.shell.run_once(
                *_command("launch", _script("switch_kubelet.sh"), *arguments(source, seconds))
            )
        meanwhile()
        self._await_kubelet(token, patience)
        complaint = self._confirm(token)
        if self.awaits_plugins:
            await_plugins(self._cluster, before, Wait.POD_START if source == "reboot" else Wait.REACTION)
        if complaint:
            self._taint(False)
            raise KubeletRolledBack(f"the kubelet of {self._name} did not come back:\n{redaction.free_text(complaint)}")

    def _uids_of_our_pods_and_all(self) -> list[str]:
        """Return the UIDs of our pods and of all pods, so that the node's script can detect new ones.

        Raises PinnedPodArrived if somebody else's pinned pod is here already.
        """
        pods = self._node.pods()
        ours = [pod for pod in pods if self._node.workspace.owns(pod)]
        for pinned in pinned_pods([pod for pod in pods if pod not in ours]):
            raise PinnedPodArrived(self._name, pinned)
        return [" ".join(map(kubelet_uid, some)) for some in (ours, pods)]

    def _confirm(self, token: str) -> str | None:
        """Tell the node not to roll back. If it has done so already, return its reason."""
        status = self._on_node("status")
        if strangers := _told(status, "refused", token):
            self._write("confirm")
            names = {kubelet_uid(pod): pod_title(pod) for pod in self._node.pods()}
            raise PinnedPodArrived(self._name, names.get(strangers[0], f"with the id {strangers[0]}"))
        if not (complaint := status.get("rolled-back")):
            self._write("confirm")
        return complaint

    def _await_kubelet(self, token: str, seconds: float) -> None:
        for _ in attempts(seconds):
            status = self._on_node("status", retry_seconds=seconds)
            stopped = _told(status, "stopped", token)
            if self._has_reported_since(int(stopped[0])) if stopped else _told(status, "refused", token):
                return
        raise SuiteError(f"the kubelet of {self._name} has not become Ready after its restart")

    def _has_reported_since(self, moment: int) -> bool:
        """Return whether the kubelet has reported Ready since `moment`, and the node has no lifecycle taint.

        A kubelet answers requests before its CPU manager has started, but is not Ready until then.
        """
        node = self._cluster.refresh(self._node.node)
        ready = ready_condition(node)
        if not ready or any(taint["key"] in LIFECYCLE_TAINTS for taint in node["spec"].get("taints") or []):
            return False
        return datetime.fromisoformat(ready["lastHeartbeatTime"]).timestamp() >= moment

    def _taint(self, tainted: bool) -> None:
        set_taint(self._cluster, self._node.node, tainted)

    def _write(self, *arguments: str) -> NodeFiles:
        self._cluster.before_write()
        return self._on_node(*arguments)

    def _on_node(self, *arguments: str, retry_seconds: float | None = None) -> NodeFiles:
        retry_seconds = retry_seconds or self._cluster.seconds(Wait.KUBELET_RESTART)
        return NodeFiles(self._inspector.shell.run(*_command(*arguments), retry_seconds=retry_seconds))


def _told(status: NodeFiles, name: str, token: str) -> list[str]:
    """Return the words after the token in one of the node's status files, or [] if it is not about this restart."""
    words = (status.get(name) or "").split()
    return words[1:] if words[:1] == [token] else []


def _command(*arguments: str) -> list[str]:
    return [*ON_NODE, "/bin/sh", "-c", _script("stage_kubelet.sh"), "stage", *arguments]


def _script(name: str) -> str:
    parts = ("undo_hardware.sh", "upgrade_kubelet.sh", name)
    return "".join(Path(__file__).with_name(each).read_text() for each in parts)
