"""Which devices a node's containers hold, and where the kernel says that those are."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from support.cpu.allocation import Allocation, RunningContainer
from support.errors import NotRun
from support.node.devices import DEVICES, DeviceCheckpoint, pci_device_of, physical_id
from support.node.files import NodeFiles
from support.node.hardware import HARDWARE
from support.node.target import TargetNode
from support.workloads.containers import Container, Workloads

UNTOLD = "what {} was told of its devices: its environment names none, unless by a bare number"


@dataclass(frozen=True)
class NodeDevices:
    """One reading of a node's devices."""

    node: str
    files: NodeFiles
    checkpoint: DeviceCheckpoint

    @classmethod
    def of(cls, target: TargetNode) -> "NodeDevices":
        files = target.inspector.read(DEVICES, HARDWARE)
        if not (checkpoint := DEVICES.of(files)):
            raise NotRun(f"the device manager's checkpoint on {target.name} is in a form that is not known")
        return cls(target.name, files, checkpoint)

    def held_by(self, container: RunningContainer) -> dict[str, frozenset[str]]:
        """Return the ids of the container's devices, by resource."""
        held = self.checkpoint.assigned.get(container.checkpoint_key, [])
        return {one.resource: frozenset(each.id for each in held if each.resource == one.resource) for one in held}

    def place_of(self, device_id: str) -> int | None:
        """Return the device's NUMA node, or None if its id does not lead to one in the kernel."""
        return device.numa_node if (device := pci_device_of(self.files, device_id)) else None

    def numa_node_of(self, device_id: str) -> int:
        """Raises NotRun if the kernel cannot be asked, since the plugin's own word would prove nothing."""
        if (number := self.place_of(device_id)) is None:
            raise NotRun(f"the kernel of {self.node} does not say on which NUMA node the device {device_id} is")
        return number


@dataclass(frozen=True)
class Holding:
    """A container with the devices that it asked for, and those that its environment names."""

    allocation: Allocation
    devices: NodeDevices
    asked_for: dict[str, int]
    told: frozenset[str] = frozenset()  # Empty if the plugin does not tell ids that way.

    @property
    def held(self) -> dict[str, frozenset[str]]:
        return self.devices.held_by(self.allocation.container)


def holdings_of(workloads: Workloads, who: str, ask_containers: bool = False) -> list[Holding]:
    """Return the holdings of the named containers. A user's own container is not asked, since it may have no shell."""
    devices = NodeDevices.of(workloads.target)
    holdings = []
    for container in workloads.containers(who):
        asked = container.request.devices
        asks = ask_containers and asked and not container.workload.request.is_users
        known = telling_ids(each for resource in asked for each in devices.checkpoint.healthy.get(resource, ()))
        told = words_in_environment(workloads, container) & known if asks else frozenset()
        if asks and not told:
            workloads.world.leave_out(UNTOLD.format(container.name))
        holdings.append(Holding(workloads.allocation(container), devices, asked, told))
    return holdings


def telling_ids(ids: Iterable[str]) -> frozenset[str]:
    """Return the ids as an environment would name them. A bare number there could as well be a port."""
    return frozenset(physical_id(each) for each in ids if not physical_id(each).isdecimal())


def words_in_environment(workloads: Workloads, container: Container) -> frozenset[str]:
    with workloads.shell(container) as shell:
        return frozenset(re.split(r"[\s=,]+", shell.run("env")))
