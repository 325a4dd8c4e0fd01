"""Checks that each container has as many devices as it was allocated, to itself, and that the kernel still has them."""

from collections import defaultdict
from collections.abc import Iterator

from support.checks.base import Check, Observation, cause, examined_names
from support.checks.locality import UNKNOWN_DEVICES, resources_of
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import counted
from support.node.devices import PCI_ADDRESS, device_checkpoint_in, pci_device_of
from support.node.reading import Reading
from support.quantities import quantity
from support.report.text import some_names

RECREATE = "recreate the pod, so that the kubelet gives it devices anew"


def _differences(node: Reading) -> Iterator[Observation]:
    if not (checkpoint := device_checkpoint_in(node.files)):
        yield UNKNOWN_DEVICES
        return
    # An extended resource that no plugin serves is a mere number.
    served = checkpoint.healthy.keys() | {each.resource for held in checkpoint.assigned.values() for each in held}
    holders: dict[tuple[str, str], list[RunningContainer]] = defaultdict(list)
    for container in node.containers:
        for each in node.devices_of(container):
            holders[each.resource, each.id].append(container)
    for container in node.examined:
        name, limits = container.name, resources_of(node, container).get("limits", {})
        for resource in sorted(served):
            ids = {each.id for each in node.devices_of(container) if each.resource == resource}
            if len(ids) != (asked := int(quantity(limits.get(resource, 0)))):
                evidence = f"was allocated {asked} of {resource}, and the kubelet's checkpoint gives it {len(ids)}"
                yield cause(node, "wrong-device-count", name, [name], evidence, RECREATE)
    examined = set(examined_names(node))
    for (resource, device), containers in holders.items():
        names, offender = [each.name for each in containers], f"the {resource} {device}"
        if not examined.intersection(names):
            continue
        if len({each.pod_uid for each in containers}) > 1:  # An init container hands its devices on within its pod.
            evidence = f"is given to {counted(len(names), 'container')}: {some_names(names)}"
            yield cause(node, "shared-device", offender, names, evidence, "recreate all but one of those pods")
        elif PCI_ADDRESS.search(device) and node.hardware.devices and not pci_device_of(node.files, device):
            remedy = "bring the device back, as by creating its virtual functions again, and recreate the pod"
            yield cause(node, "missing-device", offender, names, "is no PCI device of the node any more", remedy)
        elif (healthy := checkpoint.healthy.get(resource)) and device not in healthy:
            evidence = "is not among the healthy devices that its plugin offers"
            yield cause(node, "missing-device", offender, names, evidence, RECREATE)


DEVICES_ARE_THERE = Check(
    id="AUDIT-09",
    then="each container has the devices that it was allocated, and no other pod has them",
    expected="containers that have the devices that they were allocated",
    kinds={"missing-device": 41, "shared-device": 41, "wrong-device-count": 43},
    observe=_differences,
    examines=examined_names,
    about="pods",
    drawn=False,
)
