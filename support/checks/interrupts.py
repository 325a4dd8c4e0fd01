"""Checks that no interrupt which can be moved goes to a pinned CPU."""

from collections.abc import Iterator

from support.checks.base import Check, Gap, Note, Observation, cause, victim_names
from support.cpu.cpulist import counted, named
from support.node.devices import pci_device_of
from support.node.parts import Basis
from support.node.reading import Reading
from support.report.text import some_names

REMEDY = (
    "write the reserved CPUs to its smp_affinity_list, boot with irqaffinity=, and ban the pinned CPUs in irqbalance"
)


def _routed(node: Reading) -> Iterator[Observation]:
    interrupts = [each for each in node.interrupts if each.of_a_device]
    if unread := [each.id for each in interrupts if each.allowed is None]:
        yield Gap(f"/proc/irq does not say where these interrupts go: {some_names(unread)}")
    if not interrupts:
        yield Gap("/proc/interrupts shows no device's interrupt")
    owners = pods_by_interrupt(node)
    managed, loose = [], []
    for each in interrupts:
        cpus = each.effective & node.watched
        victims = [victim for victim in node.victims_on(cpus) if victim.pod_uid not in owners.get(each.id, ())]
        if victims and each.managed:
            managed.append(each.name)
        elif victims:
            fired = sum(node.sample.fired.get(each.id, {}).get(cpu, 0) for cpu in cpus) if node.sample else 0
            evidence = f"goes to {named(cpus)}"
            if node.sample and fired:
                evidence += f", and came {counted(fired, 'time')} in {node.sample.seconds:.1f} s"
            yield cause(node, "interrupt", str(each), (it.name for it in victims), evidence, REMEDY, dormant=not fired)
        elif not (cpus or each.managed) and node.watched & (each.allowed or frozenset()):
            loose.append(each.name)
    if managed:
        yield Note(
            f"the kernel manages {counted(len(managed), 'interrupt')} on a pinned CPU: {some_names(managed, 4)}. "
            "Only isolcpus=managed_irq moves those, and only where their queue has another CPU"
        )
    if loose:
        yield Note(f"{counted(len(loose), 'interrupt')} may be moved to a pinned CPU: {some_names(loose, 4)}")


def pods_by_interrupt(node: Reading) -> dict[str, set[str]]:
    """Return the pods that hold each interrupt's device. That is known where a plugin's id tells the PCI device."""
    found: dict[str, set[str]] = {}
    for (pod, _), assigned in (node.kubelet_files.devices or {}).items():
        for device in filter(None, (pci_device_of(node.files, each.id) for each in assigned)):
            for irq in device.interrupts:
                found.setdefault(irq, set()).add(pod)
    return found


NO_INTERRUPT = Check(
    id="ISO-02",
    then="no movable interrupt goes to a pinned CPU",
    expected="pinned containers to whose CPUs no movable interrupt goes",
    kinds={"interrupt": 90},
    observe=_routed,
    examines=victim_names,
    isolation=True,
    basis=Basis(),
)
