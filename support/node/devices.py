"""The devices that the kubelet has from its plugins, according to the device manager's checkpoint."""

import json
import re
from dataclasses import dataclass, replace

from support.node.files import NodeFiles
from support.node.hardware import HARDWARE, PciDevice
from support.node.probe import SCRIPTS, Probe

PCI_ADDRESS = re.compile(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]", re.IGNORECASE)
_REPLICA = re.compile(r"::\d+$")


@dataclass(frozen=True)
class AssignedDevice:
    """A device that a plugin has given to a container."""

    resource: str
    id: str
    numa_node: int | None  # According to the plugin.
    hinted: bool = True  # Whether the plugin gives a NUMA node. Otherwise the topology manager leaves the device aside.


@dataclass(frozen=True)
class DeviceCheckpoint:
    """The device manager's checkpoint. It may still list a pod that is gone."""

    assigned: dict[tuple[str, str], list[AssignedDevice]]  # By pod and container.
    healthy: dict[str, list[str]]  # The ids of each resource.

    def hints(self, resource: str) -> dict[str, bool]:
        """Return whether the plugin gives each device a NUMA node, by id. Only the assigned ones are known."""
        return {each.id: each.hinted for held in self.assigned.values() for each in held if each.resource == resource}


def device_checkpoint_in(files: NodeFiles) -> DeviceCheckpoint | None:
    """Return the checkpoint, or None if it is in a form that is not known."""
    assigned: dict[tuple[str, str], list[AssignedDevice]] = {}
    try:
        data = json.loads(files.get("devices") or "{}").get("Data", {})
        for entry in data.get("PodDeviceEntries") or []:
            assigned.setdefault((entry["PodUID"], entry["ContainerName"]), []).extend(
                AssignedDevice(entry["ResourceName"], name, int(key) if int(key) >= 0 else None, int(key) >= 0)
                for key, names in entry["DeviceIDs"].items()
                for name in names
            )
        healthy = {name: sorted(ids or []) for name, ids in (data.get("RegisteredDevices") or {}).items()}
    except (ValueError, KeyError, AttributeError):
        return None
    return DeviceCheckpoint(assigned, healthy)


def _gpu_paths_by_uuid(files: NodeFiles) -> dict[str | None, str]:
    paths = (path for path in files.paths if path.startswith("/proc/driver/nvidia/"))
    return {files.fields(path, ":").get("GPU UUID"): path for path in paths}


def physical_id(device_id: str) -> str:
    """Return the id without the `::3` by which NVIDIA's plugin numbers the replicas of a shared GPU."""
    return _REPLICA.sub("", device_id)


def pci_device_of(files: NodeFiles, device_id: str) -> PciDevice | None:
    """Return the kernel's record of a device whose id is a PCI address or an NVIDIA GPU's UUID."""
    found = PCI_ADDRESS.search(files.parsed(_gpu_paths_by_uuid).get(physical_id(device_id), device_id))
    return next((each for each in HARDWARE.of(files).devices if found and each.address == found[0].lower()), None)


def as_the_kernel_has_it(files: NodeFiles, device: AssignedDevice) -> AssignedDevice:
    """Return the device with the NUMA node that the kernel gives it. If it gives none, keep the plugin's."""
    found = pci_device_of(files, device.id)
    return replace(device, numa_node=found.numa_node) if found and found.numa_node is not None else device


DEVICES = Probe(SCRIPTS / "devices.sh", device_checkpoint_in)
