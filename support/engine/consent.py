"""The checks that protect a node which may not be changed. They do not inspect it, so `doctor` can run them too."""

from collections.abc import Sequence

from support.engine.as_is import is_excusable
from support.engine.needs import CONSENT, Need
from support.errors import NodeLacks, NotRun
from support.kube.kinds import Object
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import KubeletSettings


def require_harmless(settings: KubeletSettings, requirement: KubeletRequirement, needs: Sequence[Need]) -> None:
    """Raise NotRun if the kubelet's settings would have to change, or the scenario would pin much of any node."""
    if changes := requirement.changes(settings):
        raise NotRun(f"{CONSENT}, and the scenario needs {_described(settings, changes)}")
    for need in needs:
        need.check_harmless(settings, needs)


def require_as_is(settings: KubeletSettings, requirement: KubeletRequirement, needs: Sequence[Need]) -> None:
    """Raise NotRun if the kubelet's settings would have to change, and NodeLacks if that may be excused."""
    if changes := requirement.changes(settings):
        refusal = NodeLacks if is_excusable(settings, settings.changed(changes), needs) else NotRun
        raise refusal(f"is judged as it is, and the scenario needs {_described(settings, changes)}")


def _described(settings: KubeletSettings, changes: Object) -> str:
    changed = settings.changed(changes)
    present, wanted = settings.summary(), changed.summary()
    del wanted["CPU policy options"]  # They are named one by one.
    parts = [(f"{name} {value}", present[name]) for name, value in wanted.items() if value != present[name]]
    parts += [(f"{name} on", "it off") for name in sorted(changed.options - settings.options)]
    parts += [(f"{name} off", "it on") for name in sorted(settings.options - changed.options)]
    return " and ".join(f"{needed} (its kubelet has {found})" for needed, found in parts)
