"""Restarts a kubelet with other settings, and brings the original ones back."""

import base64
import secrets
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from support.cluster.api import Cluster
from support.cluster.kinds import Object, name_of
from support.cluster.pods import containers_of, has_ended
from support.cluster.shell import ShellLost
from support.deadlines import Wait, attempts
from support.errors import SuiteError
from support.node.facts import LIFECYCLE_TAINTS, ready_condition
from support.node.files import NodeFiles
from support.node.inspector import ON_NODE, Inspector, script
from support.node.kubelet_install import rewritten
from support.node.occupancy import asks_for_pinning
from support.node.record import KubeletChange, write_down


def pinned_pods(pods: list[Object]) -> list[str]:
    """The pods that would lose their CPUs if the kubelet forgot its record."""
    return [
        f"{pod['metadata']['namespace']}/{name_of(pod)}"
        for pod in pods
        if not has_ended(pod) and any(asks_for_pinning(pod, each) for each in containers_of(pod))
    ]


class KubeletControl:
    def __init__(self, cluster: Cluster, inspector: Inspector, node: Object, run_id: str) -> None:
        self._cluster = cluster
        self._inspector = inspector
        self._node = node
        self._run_id = run_id

    def switch(self, changes: Object) -> None:
        """Restarts the kubelet with its original settings and these changes."""
        with self._cluster.timing(Wait.KUBELET_RESTART):
            change = self._stage(changes)
            self._restart(change, "next")

    def restart(self) -> None:
        """Restarts the kubelet with the settings and the record of pinned CPUs that it has."""
        with self._cluster.timing(Wait.KUBELET_RESTART):
            self._restart(self._stage({}), "unchanged")

    def needs_undoing(self, change: KubeletChange) -> bool:
        found = self._on_node("compare", *change.files)
        if edited := found.get("edited"):
            raise SuiteError(
                f"on {name_of(self._node)}, somebody has edited {edited} since the run changed it. "
                "Merge the two by hand, delete /var/lib/nodespec there, and run `nodespec clean`"
            )
        return found.get("changed") is not None

    def undo(self, change: KubeletChange) -> None:
        with self._cluster.timing(Wait.KUBELET_RESTART):
            self._restart(change, "original")

    def forget(self) -> None:
        self._on_node("forget")

    @cached_property
    def _originals(self) -> dict[str, bytes]:
        install = self._inspector.kubelet
        assert install, "the planner has seen to this"
        files = self._on_node("read", install.path("config") or "", install.path("config-dir") or "")
        return {path: base64.b64decode(files[path]) for path in files.paths}

    def _stage(self, changes: Object) -> KubeletChange:
        install = self._inspector.kubelet
        assert install, "the planner has seen to this"
        change = KubeletChange(unit=install.unit or "", root=self._inspector.kubelet_root, files=[*self._originals])
        write_down(self._cluster, self._node, self._run_id, kubelet=change)
        contents = rewritten(self._originals, changes).items()
        self._on_node("stage", *(word for path, data in contents for word in (path, base64.b64encode(data).decode())))
        return change

    def _restart(self, change: KubeletChange, source: str) -> None:
        token = secrets.token_hex(4)
        patience = self._cluster.seconds(Wait.KUBELET_RESTART)
        arguments = (token, change.unit, change.root, str(round(patience)), source, *change.files)
        with suppress(ShellLost):  # The kubelet that carries the answer may be gone before the answer is.
            self._inspector.shell.run_once(*_command("launch", script("switch_kubelet.sh"), *arguments))
        # Twice the node's own patience leaves it the time to roll back, and to say why.
        for _ in attempts(2 * patience):
            status = self._on_node("status", patience=2 * patience)
            stopped_for, _, stopped_at = (status.get("stopped") or "").partition(" ")
            if stopped_for == token and self._has_reported_since(int(stopped_at)):
                break
        else:
            raise SuiteError(f"the kubelet of {name_of(self._node)} has not become Ready after its restart")
        if complaint := self._on_node("status").get("rolled-back"):
            raise SuiteError(f"the kubelet of {name_of(self._node)} did not come back:\n{complaint}")
        self._on_node("confirm")

    def _has_reported_since(self, moment: int) -> bool:
        """A kubelet answers requests before its CPU manager has started, but is not Ready until then."""
        node = self._cluster.refresh(self._node)
        ready = ready_condition(node)
        if not ready or any(taint["key"] in LIFECYCLE_TAINTS for taint in node["spec"].get("taints") or []):
            return False
        return datetime.fromisoformat(ready["lastHeartbeatTime"]).timestamp() >= moment

    def _on_node(self, *arguments: str, patience: float | None = None) -> NodeFiles:
        patience = patience or self._cluster.seconds(Wait.KUBELET_RESTART)
        return NodeFiles(self._inspector.shell.run(*_command(*arguments), patience=patience))


def _command(*arguments: str) -> list[str]:
    return [*ON_NODE, "/bin/sh", "-c", script("stage_kubelet.sh"), "stage", *arguments]
