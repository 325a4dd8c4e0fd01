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
        raise NotRun(f"{CONSENT}, and its kubelet needs {_described(settings, changes)}")
    for need in needs:
        need.check_harmless(settings, needs)


def require_as_is(settings: KubeletSettings, requirement: KubeletRequirement, needs: Sequence[Need]) -> None:
    """Raise NotRun if the kubelet's settings would have to change, and NodeLacks if that may be excused."""
    if changes := requirement.changes(settings):
        refusal = NodeLacks if is_excusable(settings, settings.changed(changes), needs) else NotRun
        raise refusal(f"is judged as it is, and its kubelet would need {_described(settings, changes)}")


def _described(settings: KubeletSettings, changes: Object) -> str:
    present, wanted = settings.summary(), settings.changed(changes).summary()
    return " and ".join(
        f"{name} {wanted[name]} (it has {present[name]})" for name in wanted if wanted[name] != present[name]
    )
