"""What `as_is` excuses: a bundled scenario that a node does not fit, unless the node lacks what the run is about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from support.engine.needs import Candidate, Condition, KubeletWith, Need, Passive
from support.errors import NotRun
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import KubeletSettings

STATIC_CPUS = "the static CPU policy"


@dataclass(frozen=True)
class Topic(Passive):
    """What more than half of the selected scenarios need. A node that lacks it must not pass on the few others."""

    traits: frozenset[str] = frozenset()
    hardware: frozenset[Condition] = frozenset()

    @classmethod
    def of(cls, selection: Sequence[Sequence[Need]]) -> Self:
        counts: Counter[str | Condition] = Counter()
        for needs in selection:
            stated = {trait for need in needs if isinstance(need, KubeletWith) for trait in _wanted(need.wanted)}
            counts.update({*stated, *(need for need in needs if isinstance(need, Condition) and need.inherent)})
        common = [each for each, count in counts.items() if 2 * count > len(selection)]
        traits = frozenset(each for each in common if isinstance(each, str))
        return cls(traits, frozenset(each for each in common if isinstance(each, Condition)))

    def check_node(self, candidate: Candidate) -> None:
        for condition in candidate.all(Condition):
            if condition in self.hardware and not condition.present(candidate):
                raise NotRun(condition.lack)


def is_excusable(present: KubeletSettings, wanted: KubeletSettings, needs: Sequence[Need]) -> bool:
    """Return whether a scenario that needs other settings may be excused. The static CPU policy never is."""
    essential = {STATIC_CPUS, *(trait for need in needs if isinstance(need, Topic) for trait in need.traits)}
    return essential.isdisjoint(_had(wanted) - _had(present))


def _wanted(wanted: KubeletRequirement) -> set[str]:
    options = {name for name, on in wanted.options.items() if on}
    return options | _policies(wanted.policy, wanted.memory_policy, wanted.topology_policy)


def _had(settings: KubeletSettings) -> set[str]:
    return set(settings.options) | _policies(settings.policy, settings.memory_policy, settings.topology_policy)


def _policies(cpu: str | None, memory: str | None, topology: str | None) -> set[str]:
    policies = {
        STATIC_CPUS: cpu == "static",
        "the static memory policy": memory == "Static",
        "a topology policy": topology not in (None, "none"),
    }
    return {name for name, is_on in policies.items() if is_on}
