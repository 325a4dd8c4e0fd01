"""Checks that no interrupt which can be moved goes to a pinned CPU."""

from collections.abc import Iterator

from support.checks.base import Check, Gap, Note, Observation, cause
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, counted, named, parse_mask, union
from support.kube.kinds import labels_of
from support.node import crio
from support.node.devices import pci_device_of
from support.node.interrupts import Interrupt
from support.node.parts import Basis
from support.node.reading import Reading
from support.report.text import some_names

REMEDY = (
    "write the reserved CPUs to its smp_affinity_list, boot with irqaffinity=, and ban the pinned CPUs in irqbalance"
)
_OPENSHIFT = "node.openshift.io/os_id"  # A label of each of its nodes.


def remedy_for(interrupt: Interrupt) -> str:
    if interrupt.channel:
        return f"write a reserved CPU to {interrupt.channel}/cpu at each boot, since irqbalance does not move it"
    return REMEDY


def accepts_interrupts(node: Reading, victim: RunningContainer) -> Cpus:
    """Return the container's CPUs that its pod has set aside for interrupts."""
    pod = node.pods_by_uid.get(victim.pod_uid)
    return crio.housekeeping_cpus(pod, victim, node.topology) if pod else Cpus()


def default_affinity(node: Reading) -> Cpus:
    """Return the CPUs that a new interrupt may go to, or none if that was not read."""
    return parse_mask(node.files.get("/proc/irq/default_smp_affinity") or "0")


def _promised(node: Reading) -> list[RunningContainer]:
    """OpenShift spares only the pods that ask, unless its profile takes all pinned CPUs out of the default mask."""
    if node.chosen is not None or _OPENSHIFT not in labels_of(node.node_object):
        return node.victims
    default = default_affinity(node)
    return [
        each
        for each in node.victims
        if not each.cgroup.cpus <= default or crio.INTERRUPTS in crio.asked(node.pods_by_uid[each.pod_uid], each)
    ]


def _routed(node: Reading) -> Iterator[Observation]:
    promised = _promised(node)
    if others := [each.name for each in node.victims if each not in promised]:
        yield Note(
            f"OpenShift keeps no interrupt off {some_names(others, 4)}. That takes the annotation {crio.INTERRUPTS}, "
            "or globallyDisableIrqLoadBalancing in the performance profile"
        )
    yield from routed_to(node, promised)


def routed_to(node: Reading, containers: list[RunningContainer]) -> Iterator[Observation]:
    """Observe the interrupts that go to the CPUs of these pinned containers."""
    watched = union(each.cgroup.cpus - accepts_interrupts(node, each) for each in containers)
    interrupts = [each for each in node.interrupts if each.of_a_device]
    if unread := [each.id for each in interrupts if each.allowed is None]:
        yield Gap(f"/proc/irq does not say where these interrupts go: {some_names(unread)}")
    if not interrupts:
        yield Gap("/proc/interrupts shows no device's interrupt")
    if any("Hyper-V" in each.name for each in node.interrupts) and not any(each.channel for each in interrupts):
        yield Gap("this is a guest of Hyper-V, and where its VMBus channels interrupt was not read")
    owners = pods_by_interrupt(node)
    managed, loose = [], []
    for each in interrupts:
        cpus = each.effective & watched
        victims = [victim for victim in node.victims_on(cpus) if victim.pod_uid not in owners.get(each.id, ())]
        if victims and each.managed:
            managed.append(each.name)
        elif victims:
            fired = sum(node.sample.fired.get(each.id, {}).get(cpu, 0) for cpu in cpus) if node.sample else 0
            evidence = f"goes to {named(cpus)}"
            if node.sample and fired:
                evidence += f", and came {counted(fired, 'time')} in {node.sample.seconds:.1f} s"
            names = (it.name for it in victims)
            yield cause(node, "interrupt", str(each), names, evidence, remedy_for(each), dormant=not fired)
        elif not (cpus or each.managed) and watched & (each.allowed or frozenset()):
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
    examines=lambda node: [each.name for each in _promised(node)],
    inapplicable=f"OpenShift keeps interrupts only off pods with {crio.INTERRUPTS}, and no pinned one has that",
    isolation=True,
    basis=Basis(),
)
