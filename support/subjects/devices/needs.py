"""What the device scenarios need of a node."""

from collections.abc import Iterable
from dataclasses import dataclass

from support.engine.needs import Candidate, Need
from support.engine.run import Run
from support.errors import NodeLacks, NotRun
from support.node.target import TargetNode
from support.subjects.devices.holdings import NodeDevices
from support.subjects.devices.places import reported_places
from support.subjects.devices.settings import DeviceSettings
from support.workloads.supplies import Devices


class DeviceNeed(Need):
    """A need that only a node with a device plugin or a DRA driver can meet."""


class PluginDevices(DeviceNeed):
    """The need for a node with devices of the setting `device`."""

    def check_node(self, candidate: Candidate) -> None:
        Devices(candidate)


class DevicesOnTwoNumaNodes(DeviceNeed):
    """The need for two NUMA nodes that each have several devices, as both the kernel and the kubelet know."""

    def check_node(self, candidate: Candidate) -> None:
        devices = Devices(candidate)
        places = devices.by_numa_node()
        if len(places) != 2 or min(places.values()) < 2 or len(candidate.target.topology.cpus_by_numa_node) != 2:
            raise NodeLacks("does not have two NUMA nodes with at least two devices each")
        if not all(_hints(candidate.target, devices.resource)):
            raise NodeLacks(f"has a plugin that does not tell the kubelet the NUMA node of each {devices.resource}")


def _hints(target: TargetNode, resource: str) -> Iterable[object]:
    """Return whether the plugin gives each device a NUMA node. Without curl, that is known only of those in use."""
    return (reported_places(target).get(resource) or NodeDevices.of(target).checkpoint.hints(resource)).values()


@dataclass(frozen=True)
class PluginRestart(PluginDevices):
    """Requires permission to delete the device plugin's pod."""

    def check_cluster(self, run: Run) -> None:
        if not DeviceSettings.of(run.settings).device_plugin:
            raise NotRun(
                "the scenario deletes a pod of the device plugin; allow it with -D device_plugin=NAMESPACE/NAME"
            )
