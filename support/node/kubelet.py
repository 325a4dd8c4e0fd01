"""A node's kubelet during a run: its settings, and the changes that the run has made to them."""

import re
from collections.abc import Callable
from functools import cached_property

from support import progress
from support.cluster.api import ApiError
from support.deadlines import Wait
from support.errors import NodeLost, SuiteError
from support.kube.kinds import NODE, Object, annotations_of
from support.kube.nodes import ready_condition, with_conditions
from support.kubelet.settings import KubeletSettings
from support.node.api_node import ApiNode
from support.node.inspector import Inspector
from support.node.kubelet_control import KubeletControl, KubeletRolledBack, NoRoomOnDisk, PinnedPodArrived
from support.node.record import ANNOTATION

_GATE = re.compile(r'^kubernetes_feature_enabled{name="(\w+)",stage="(\w*)"} (\d)$', re.MULTILINE)


class NodeKubelet:
    """Reads, caches and changes the settings of one node's kubelet."""

    def __init__(self, node: ApiNode, inspector: Callable[[], Inspector]) -> None:
        self.changes: Object = {}  # How the settings now differ from the original ones.
        self.restarts = 0
        self.hardware_changed = False  # Any change of the settings puts it back.
        self._node = node
        self._inspector = inspector
        self._has_answered = False
        self._original: KubeletSettings | None = None
        self._settings: KubeletSettings | None = None
        self._gates: dict[str, tuple[bool, str]] | None = None

    def ask(self, retry_seconds: float | None = None) -> Object:
        """Return the kubelet's settings from /configz. Raises NodeLost if it cannot be reached.

        A kubelet that has yet to answer gets only a few seconds, unless some run may be restarting it.
        """
        node = self._node
        is_brief = retry_seconds is None and not (self._has_answered or ANNOTATION in annotations_of(node.node))
        try:
            config = node.cluster.kubelet_config(
                node.name, node.cluster.seconds(Wait.CONTACT) if is_brief else retry_seconds
            )
        except ApiError as error:
            node.refresh()  # This outlasts an outage of the API server itself.
            if is_brief:
                # The API server reports a kubelet that it cannot reach with 502, 503 or 504. A 500 is an answer.
                is_busy = error.status <= 500 and ready_condition(node.node)
                return self.ask(node.cluster.seconds(Wait.API_OUTAGE) if is_busy else 0)
            if 0 < error.status < 500:
                raise
            node.lost = with_conditions(f"has a kubelet that does not answer: {error}", node.node)
            raise NodeLost(node.lost) from None
        node.lost, self._has_answered = None, True
        return config

    @property
    def settings(self) -> KubeletSettings:
        if not self._settings:
            if self._node.lost:
                raise NodeLost(self._node.lost)
            self._settings = KubeletSettings.of(self._node.node, self.ask())
        return self._settings

    @property
    def original_settings(self) -> KubeletSettings:
        self._original = self._original or self.settings
        return self._original

    @property
    def was_asked(self) -> bool:
        return bool(self._settings or self._node.lost)

    def configure(self, changes: Object) -> None:
        """Restart the kubelet with its original settings plus these changes, and check that they took effect."""
        original = self.original_settings
        wanted = original.changed(changes).summary()
        differences = [f"{name}: {value}" for name, value in wanted.items() if value != original.summary()[name]]
        progress.say(f"Restarting the kubelet of {self._node.name} with {'; '.join(differences) or 'its own settings'}")
        self._node.await_departures()
        before, self.changes = self.changes, changes
        self.forget_settings()
        try:
            self.restart(lambda control: control.switch(changes))
        except (PinnedPodArrived, NoRoomOnDisk):
            self.changes = before
            raise
        self.hardware_changed = False
        if (found := self.settings.summary()) != wanted:
            wrong = [f"{name} is {found[name]}, not {wanted[name]}" for name in found if found[name] != wanted[name]]
            raise SuiteError(f"something overrides the kubelet's files on {self._node.name}: {'; '.join(wrong)}")

    def restart(self, how: Callable[[KubeletControl], object] = lambda control: control.restart()) -> None:
        """Restart the kubelet, by default with the settings that it has. Raises KubeletRolledBack if it stays down."""
        self.restarts += 1
        try:
            how(self.control)
        except SuiteError as error:
            self.forget_settings()  # A node whose kubelet does not come back puts its original files back.
            if isinstance(error, KubeletRolledBack):
                self.changes, self.hardware_changed = {}, False
            raise

    def unrestored(self) -> list[str]:
        """Read the kubelet's settings again, and describe each one that differs from the original."""
        self.forget_settings()
        was, now = self.original_settings.summary(), self.settings.summary()
        return [f"{name} is {now[name]}, not {was[name]}" for name in was if now[name] != was[name]]

    def forget_settings(self, original_too: bool = False) -> None:
        """Drop the cached settings and feature gates, so that they are read again. Needed after a restart."""
        self._settings = self._gates = None
        if original_too:
            self._original = None

    @property
    def original_summary(self) -> dict[str, str]:
        """The original settings for a report. Empty if the run has not needed them."""
        return self._original.summary() if self._original else {}

    @property
    def gates(self) -> dict[str, tuple[bool, str]]:
        """Each feature gate that the kubelet knows, with whether it is on and its stage. A GA gate has no stage."""
        if self._gates is None:
            metrics = self._node.cluster.request("GET", f"{NODE.path(name=self._node.name)}/proxy/metrics")
            self._gates = {name: (on == "1", stage) for name, stage, on in _GATE.findall(metrics.decode())}
        return self._gates

    @cached_property
    def control(self) -> KubeletControl:
        """The object that restarts the kubelet. The first access takes the node's lease."""
        if not self._node.leased:
            self._node.take_lease()
        return KubeletControl(self._node, self._inspector())
