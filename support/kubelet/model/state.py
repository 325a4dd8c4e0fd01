"""All that a kubelet's next admission depends on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from support.cpu.topology import Topology
from support.kube.kinds import Object
from support.kubelet.admission import demand
from support.kubelet.model.cpu_manager import CpuManager
from support.kubelet.model.device_manager import DeviceManager
from support.kubelet.model.memory_manager import MemoryManager
from support.kubelet.settings import KubeletSettings


@dataclass(frozen=True)
class NodeState:
    """A node's managers and requests. Two states of one node are equal if any pod would fare alike in both."""

    topology: Topology = field(compare=False)
    settings: KubeletSettings = field(compare=False)
    pods: Mapping[str, Object] = field(compare=False)  # Those that were there when it was read, by the kubelet's UID.
    unrequested: Mapping[str, Decimal]  # Only of the resources that the question is about.
    cpus: CpuManager | None = None  # None unless the policy is static.
    memory: MemoryManager | None = None
    devices: Mapping[str, DeviceManager] = field(default_factory=dict)
    gaps: Mapping[str, str] = field(default_factory=dict, compare=False)  # Why a resource's manager is not known.
    chances: frozenset[str] = field(default=frozenset(), compare=False)  # What may also have gone another way.

    def without(self, uid: str) -> "NodeState":
        """Return the state once a pod has gone."""
        pods = dict(self.pods)
        pod = pods.pop(uid, None)
        return replace(
            self,
            pods=pods,
            unrequested={name: left + (demand(pod, name) if pod else 0) for name, left in self.unrequested.items()},
            cpus=self.cpus and self.cpus.without(uid),
            memory=self.memory and self.memory.without(uid),
            devices={name: each.without(uid) for name, each in self.devices.items()},
        )

    def by_chance(self, chance: str) -> "NodeState":
        return replace(self, chances=self.chances | {chance})
