"""A constructed node with a plugin's devices, and what the device steps find on it."""

import json
from types import SimpleNamespace
from unittest.mock import MagicMock

from support.cpu.allocation import Allocation, CgroupState, NodeSnapshot, RunningContainer
from support.node.devices import DEVICES
from support.subjects.devices.holdings import NodeDevices, holdings_of
from support.subjects.devices.matchers import have_their_devices_to_themselves
from support.subjects.devices.pod_resources import Allocatable, ListedDevices, NumaNode, Where
from support.subjects.devices.pod_resources_matchers import gives_as_allocatable, leave_out_places, with_devices
from tests.cpu.machines import LAB
from tests.node.readings import constructed

CARDS = {"0000:3b:00.0": 0, "0000:3b:00.1": 0, "0000:af:00.0": 1, "0000:af:00.1": 1}  # With their NUMA nodes.
GPUS = {"GPU-0a": "0000:3b:00.0", "GPU-5c": "0000:af:00.0"}
ENVIRONMENT = "SHLVL=1\nKUBERNETES_SERVICE_PORT=443\nHOME=/root\n"
NO_NUMA_NODE = -1


def node_files(healthy, held=()):
    """`held` has the resource, the id and the plugin's NUMA node of each device of the container."""
    entries = [
        {"PodUID": "a", "ContainerName": "app", "ResourceName": resource, "DeviceIDs": {str(number): [name]}}
        for resource, name, number in held
    ]
    files = {"devices": json.dumps({"Data": {"PodDeviceEntries": entries, "RegisteredDevices": healthy}})}
    files |= {f"/proc/driver/nvidia/gpus/{at}/information": f"GPU UUID: \t {uuid}" for uuid, at in GPUS.items()}
    for address, number in CARDS.items():
        folder = f"/sys/bus/pci/devices/{address}"
        files |= {f"{folder}/uevent": "PCI_CLASS=20000", f"{folder}/numa_node": number}
    return constructed(files)


def target_with(files):
    return SimpleNamespace(name="n", topology=LAB, inspector=SimpleNamespace(read=lambda *probes: files))


def holdings(files, asked, environment=""):
    """Returns those of a container on NUMA node 1, and what was left out."""
    cpus = frozenset({6, 7})
    running = RunningContainer("a/app", CgroupState(cpus, cpus), True, pod_uid="a")
    container, workloads = MagicMock(), MagicMock(target=target_with(files))
    container.request.devices, container.workload.request.is_users = asked, False
    workloads.containers.return_value = [container]
    workloads.allocation.return_value = Allocation(running, NodeSnapshot("n", LAB, frozenset(), (running,)))
    workloads.shell.return_value.__enter__.return_value.run.return_value = ENVIRONMENT + environment
    found = holdings_of(workloads, "the container", ask_containers=True)
    return found, [each.args[0] for each in workloads.world.leave_out.call_args_list]


def complaints_of_holding(files, asked, environment=""):
    found, left_out = holdings(files, asked, environment)
    return [each.text for each in have_their_devices_to_themselves().judge(found).findings], left_out


def complaints_of_listing(files, listed, cpus=(1, 2)):
    """Judges an answer to GetAllocatableResources from a node with CPUs 1-2. Returns what was left out too."""
    devices, left_out = NodeDevices("n", files, DEVICES.of(files)), []
    true = with_devices(frozenset({1, 2}), set(), devices, devices.checkpoint.healthy)
    entries = [ListedDevices(resource, [name], Where([NumaNode(n)] * (n >= 0))) for resource, name, n in listed]
    leave_out_places(SimpleNamespace(leave_out=left_out.append), entries, true)
    findings = gives_as_allocatable("n", true).judge(Allocatable(entries, list(cpus))).findings
    return [each.text for each in findings], left_out
