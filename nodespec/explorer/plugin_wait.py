"""Spares a trial without devices the wait for their plugins, which is half of a kubelet's restart."""

from contextlib import suppress

from nodespec.explorer.trial import Trial
from support.deadlines import Wait
from support.errors import SuiteError
from support.node.plugins import await_plugins
from support.node.target import TargetNode


class Pacing:
    """Decides for each trial whether the node's restarts wait for its device plugins."""

    def __init__(self, target: TargetNode) -> None:
        self._target, self._at_first = target, target.node

    def prepare_for(self, trial: Trial) -> None:
        self._set("device" in trial.traits)

    def close(self) -> None:
        """Have restarts wait again, as the one that restores the node must."""
        with suppress(SuiteError):  # The clean-up will meet the same, and report it.
            self._set(True)

    def _set(self, awaits: bool) -> None:
        if self._target.disposable:
            control = self._target.kubelet.control
            skipped, control.awaits_plugins = not control.awaits_plugins, awaits
            if skipped and awaits:
                await_plugins(self._target.cluster, self._at_first, Wait.REACTION)
