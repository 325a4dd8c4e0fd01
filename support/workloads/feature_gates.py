"""The need for a kubelet feature gate to be on or off."""

from dataclasses import dataclass

from support.engine.needs import KubeletWith, Need
from support.errors import NodeLacks
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import QUOTA_GATE
from support.node.target import TargetNode
from support.userfile import suggestion


def feature_gate(name: str, on: bool) -> Need:
    """Return the need for a feature gate to be on or off. A kubelet that predates the quota gate is tested as is."""
    return KubeletWith(KubeletRequirement(quota_gate=on)) if name == QUOTA_GATE else FeatureGate(name, on)


@dataclass(frozen=True)
class FeatureGate(Need):
    """The need for a kubelet with a feature gate on or off.

    It first checks the kubelet's list of gates, because a kubelet does not start with an unknown or locked one.
    """

    name: str
    on: bool

    def requirement(self, target: TargetNode) -> KubeletRequirement:
        gates = target.kubelet.gates
        if self.name not in gates:
            raise NodeLacks(f"has a kubelet without the feature gate {self.name}{suggestion(self.name, gates)}")
        on, stage = gates[self.name]
        if on == self.on and target.kubelet.settings.gate(self.name) is None:
            return KubeletRequirement()  # The gate already has this value by default.
        if on != self.on and not stage:
            raise NodeLacks(f"has a kubelet in which the feature gate {self.name} is GA, and so taken as locked")
        return KubeletRequirement(gates={self.name: self.on})
