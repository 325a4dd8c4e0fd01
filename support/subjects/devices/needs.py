"""What the device scenarios need of a node."""

from dataclasses import dataclass

from support.engine.needs import Candidate, Need
from support.engine.run import Run
from support.errors import NodeLacks, NotRun
from support.subjects.devices.settings import DeviceSettings
from support.workloads.supplies import Devices


class DeviceNeed(Need):
    """A need that only a node with a device plugin or a DRA driver can meet."""


class PluginDevices(DeviceNeed):
    """The need for a node with devices of the setting `device`."""

    def check_node(self, candidate: Candidate) -> None:
        Devices(candidate)


class DevicesOnTwoNumaNodes(DeviceNeed):
    """The need for two NUMA nodes that each have several devices."""

    def check_node(self, candidate: Candidate) -> None:
        places = Devices(candidate).by_numa_node()
        if len(places) != 2 or min(places.values()) < 2 or len(candidate.target.topology.cpus_by_numa_node) != 2:
            raise NodeLacks("does not have two NUMA nodes with at least two devices each")


@dataclass(frozen=True)
class PluginRestart(PluginDevices):
    """Requires permission to delete the device plugin's pod."""

    def check_cluster(self, run: Run) -> None:
        if not DeviceSettings.of(run.settings).device_plugin:
            raise NotRun(
                "the scenario deletes a pod of the device plugin; allow it with -D device_plugin=NAMESPACE/NAME"
            )
