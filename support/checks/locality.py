"""Checks that a pinned container's memory and devices are on the NUMA nodes of its CPUs."""

from collections import Counter
from collections.abc import Iterator

from support.checks.base import Check, Gap, Note, Observation, cause
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import format_list, union
from support.cpu.topology import Topology
from support.kube.kinds import Object
from support.kubelet.settings import REJECTING, KubeletSettings
from support.node.containers import spec_of
from support.node.devices import AssignedDevice, pci_device_of
from support.node.grants import is_the_kubelets
from support.node.pages import Pages, elsewhere, pages_in, remote_resident
from support.node.parts import CONTAINERS, Basis, Part
from support.node.reading import Reading
from support.report.text import size

Home = frozenset[int]  # The NUMA nodes of some CPUs.

REMEDY = "recreate the pod, and find what else writes its cpuset.mems"
DEVICE_REMEDY = "make sure that the device's plugin reports that NUMA node, and recreate the pod"
UNHINTED = ", which its plugin does not tell the kubelet"
UNKNOWN_DEVICES = Gap("the device manager's checkpoint is in a form that is not known")
UNPROMISED = "no node's topology and memory policies promise it. The report's notes give the share of remote pages"


def promises_locality(settings: KubeletSettings) -> bool:
    return settings.topology_policy in REJECTING


def promises_local_memory(settings: KubeletSettings) -> bool:
    return promises_locality(settings) and settings.memory_policy == "Static"


def remote_pages(pages: Pages, home: Home) -> tuple[int, int]:
    """Return the bytes of resident memory, and of huge pages, that a container has put outside `home`."""
    return remote_resident(pages.resident or Counter(), home), elsewhere(pages.huge or Counter(), home)


def usable_memory(container: RunningContainer) -> str:
    return f"may use the memory of NUMA node {format_list(container.cgroup.memory_nodes)}"


def misplaced_memory(container: RunningContainer, home: Home, topology: Topology) -> Iterator[str | Gap]:
    """Complain if the container may use memory outside `home`, or if some of its CPUs must do without their own."""
    if not container.cgroup.memory_nodes:
        yield Gap(f"the kernel does not say which memory {container.name} may use")
    elif not home - topology.memoryless <= container.cgroup.memory_nodes <= home:
        yield usable_memory(container)


def home_of(node: Reading, container: RunningContainer) -> Home:
    """Return the NUMA nodes of the container's CPUs, or of its pod's if the topology manager aligns whole pods."""
    cpus = container.cgroup.cpus
    if node.settings.topology_scope == "pod":
        cpus = union(each.cgroup.cpus for each in node.victims if each.pod_uid == container.pod_uid) or cpus
    return node.topology.numa_nodes_of(cpus)


def pages_of(node: Reading, container: RunningContainer) -> Pages:
    return node.files.parsed(pages_in).get(container.id, Pages())


def _promised(node: Reading) -> list[str]:
    """Return the pinned containers of which the node's policies promise anything."""
    if not promises_locality(node.settings):
        return []
    pinned = filter(is_the_kubelets, node.victims)
    if promises_local_memory(node.settings):
        return [each.name for each in pinned]
    return [each.name for each in pinned if any(it.hinted for it in node.devices_of(each))]


def _remote(node: Reading) -> Iterator[Observation]:
    if promises_locality(node.settings) and node.kubelet_files.devices is None:
        yield UNKNOWN_DEVICES
    for victim in node.victims:
        home = home_of(node, victim)
        # The topology manager knows nothing of the CPUs that a plugin chooses.
        aligned = promises_locality(node.settings) and is_the_kubelets(victim)
        promised = aligned and promises_local_memory(node.settings) and bool(home - node.topology.memoryless)
        yield from remote_memory(node, victim, home, REMEDY if promised else None)
        yield from unconfirmed_devices(node, victim)
        for device in node.devices_of(victim):
            if device.numa_node is None and len(node.topology.numa_nodes) > 1:
                yield Note(f"neither the kernel nor its plugin says on which NUMA node {device.id} of {victim.name} is")
            yield from remote_device(node, victim, home, device, DEVICE_REMEDY if aligned and device.hinted else None)


def _away(node: Reading, victim: RunningContainer, home: Home, kind: str, what: str, remedy: str | None) -> Observation:
    """Return a cause, or a note if there is no `remedy` because nothing was promised."""
    evidence = f"has its CPUs on NUMA node {format_list(home)}, and {what}"
    if remedy:
        return cause(node, kind, victim.name, [victim.name], evidence, remedy)
    return Note(f"{victim.name} {evidence}")


def remote_device(
    node: Reading, victim: RunningContainer, home: Home, device: AssignedDevice, remedy: str | None
) -> Iterator[Observation]:
    if device.numa_node is not None and device.numa_node not in home:
        what = f"its {device.resource} {device.id} is on NUMA node {device.numa_node}"
        if not device.hinted:  # Then no policy of the kubelet would help.
            what, remedy = what + UNHINTED, remedy and DEVICE_REMEDY
        yield _away(node, victim, home, "remote-device", what, remedy)


def unconfirmed_devices(node: Reading, victim: RunningContainer) -> Iterator[Note]:
    """Yield a note for each device whose NUMA node rests on its plugin's word alone."""
    for device in node.devices_of(victim) if len(node.topology.numa_nodes) > 1 else ():
        found = pci_device_of(node.files, device.id)
        if device.numa_node is not None and (found is None or found.numa_node is None):
            yield Note(
                f"only its plugin says that the {device.resource} {device.id} of {victim.name} is on NUMA node "
                f"{device.numa_node}: the kernel does not confirm it"
            )


def remote_memory(node: Reading, victim: RunningContainer, home: Home, remedy: str | None) -> Iterator[Observation]:
    flaws = list(_memory_flaws(node, victim, home, promised=bool(remedy)))
    yield from (each for each in flaws if isinstance(each, Gap) and remedy)
    if told := " and ".join(each for each in flaws if isinstance(each, str)):
        yield _away(node, victim, home, "remote-memory", told, remedy)


def _memory_flaws(node: Reading, victim: RunningContainer, home: Home, promised: bool) -> Iterator[str | Gap]:
    if set(node.topology.numa_nodes) - node.topology.memoryless <= home:
        return
    if promised:
        yield from misplaced_memory(victim, home, node.topology)
    pages = pages_of(node, victim)
    resident, huge = remote_pages(pages, home)
    if pages.resident is None:
        yield Gap(f"the kernel does not say where the pages of {victim.name} are")
    elif resident:
        yield f"{resident / pages.resident.total():.0%} of its resident pages ({size(resident)}) are elsewhere"
    if pages.huge is None and _asks_for_huge_pages(node, victim):
        yield Gap(f"the kernel does not say where the huge pages of {victim.name} are, as before Linux 5.17")
    elif huge:
        yield f"{size(huge)} of its huge pages are elsewhere"


def _asks_for_huge_pages(node: Reading, container: RunningContainer) -> bool:
    limits = resources_of(node, container).get("limits", {})
    return any(resource.startswith("hugepages-") and amount != "0" for resource, amount in limits.items())


def resources_of(node: Reading, container: RunningContainer) -> Object:
    return dict(spec_of(node.pods_by_uid[container.pod_uid], container).get("resources", {}))


LOCAL_MEMORY_AND_DEVICES = Check(
    id="AUDIT-05",
    then="each pinned container's memory, huge pages and devices are beside its CPUs, wherever that is promised",
    expected="pinned containers whose memory and devices are on the NUMA nodes of their CPUs",
    kinds={"remote-memory": 100, "remote-device": 110},
    observe=_remote,
    examines=_promised,
    inapplicable=UNPROMISED,
    basis=Basis((*CONTAINERS, Part.KUBELET, Part.NUMA), (Part.PODS,)),
)
