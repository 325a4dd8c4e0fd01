"""Reads what a kubelet's next admission depends on, from a live node or from a bundle."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial, reduce
from typing import TypeVar

from support.bundles.target import BundleNode
from support.cluster.pods import ROLE_LABEL, containers_of, has_ended, is_leaving, pod_title
from support.cpu.cpulist import named, union
from support.cpu.topology import Topology
from support.kube.kinds import Object, labels_of
from support.kube.requests import requested
from support.kubelet.admission import allocatable, left_by
from support.kubelet.checkpoints import Checkpoint, CpuCheckpoint, MemoryCheckpoint, UnusableCheckpoint
from support.kubelet.model.applicant import is_extended, is_memory
from support.kubelet.model.cpu_choice import CpuChooser
from support.kubelet.model.cpu_manager import CpuManager
from support.kubelet.model.device_manager import NOWHERE, DeviceManager
from support.kubelet.model.hints import Group
from support.kubelet.model.memory_manager import MemoryManager
from support.kubelet.model.state import NodeState
from support.kubelet.model.verdicts import Rejected, Unknown
from support.kubelet.settings import KubeletSettings
from support.node.cgroups import CGROUPS
from support.node.containers import asks_for_pinning, kubelet_uid, running_containers
from support.node.devices import DEVICES, DeviceCheckpoint, device_checkpoint_in, pci_device_of
from support.node.files import NodeFiles
from support.node.hardware import HARDWARE
from support.node.inspector import TOPOLOGY
from support.node.kubelet_files import KUBELET_FILES
from support.node.parts import Part
from support.node.pinners import PINNERS, is_narrowed, running_plugin
from support.node.probe import AnyProbe
from support.node.target import TargetNode
from support.quantities import quantity
from support.subjects.admission.checkpoints import CHECKPOINTS

C = TypeVar("C", bound=Checkpoint)
M = TypeVar("M")
Pods = Mapping[str, Object]  # By the kubelet's UID.
Places = Mapping[str, Mapping[str, Group]]  # The NUMA nodes of each healthy device, by resource and id.
AskKubelet = Callable[[TargetNode], Places]


@dataclass(frozen=True)
class Sources:
    """What was read of a node. `reported` is the kubelet's own word on its devices, where that can be had."""

    node: Object
    pods: list[Object]
    settings: KubeletSettings
    topology: Topology
    files: NodeFiles
    reported: Places = field(default_factory=dict)


def read_sources(target: TargetNode, ask_kubelet: AskKubelet | None) -> Sources:
    """Read the node. `ask_kubelet` tells where its devices are, and is None if the question is about no device."""
    target.require(Part.PODS)  # Of the bundles, only a capture has them.
    if isinstance(target, BundleNode):
        files = target.inspector.read(TOPOLOGY, KUBELET_FILES)
        return Sources(target.node, target.pods(), target.kubelet.settings, TOPOLOGY.of(files), files)
    # The kubelet writes a checkpoint in two steps when a pod goes. What lasts through a second reading is a gap.
    first = _read_live(target, ask_kubelet)
    return _read_live(target, ask_kubelet) if state_of(first, ("cpu", "memory")).gaps else first


def _read_live(target: TargetNode, ask_kubelet: AskKubelet | None) -> Sources:
    settings = target.kubelet.settings
    reported = ask_kubelet(target) if ask_kubelet and settings.topology_policy != "none" else {}
    probes: list[AnyProbe] = [CGROUPS, KUBELET_FILES]
    if settings.policy == "static":
        probes = [CHECKPOINTS, DEVICES] if ask_kubelet else [CHECKPOINTS]
    files = target.inspector.read(*probes, PINNERS, *([HARDWARE] if ask_kubelet and not reported else []))
    target.refresh()

    def is_passing(pod: Object) -> bool:
        return labels_of(pod).get(ROLE_LABEL) == "inspector" or (target.workspace.owns(pod) and is_leaving(pod))

    # The pods come last. One that is admitted meanwhile then lacks its bookings, and is not taken to have gone.
    pods = [pod for pod in target.pods() if not is_passing(pod)]
    return Sources(target.node, pods, settings, target.topology, files, reported)


def state_of(sources: Sources, resources: Collection[str]) -> NodeState:
    """Return the node's state, as far as pods that request these resources depend on it.

    A manager that cannot be told is a gap, which matters only to a pod that needs that manager.
    """
    pods = {kubelet_uid(pod): pod for pod in sources.pods if not has_ended(pod)}
    offered = allocatable(sources.node)
    # The kubelet does not check an extended resource that its node lacks.
    room = {name: offered.get(name, Decimal()) for name in resources if name in offered or not is_extended(name)}
    state = NodeState(sources.topology, sources.settings, pods, left_by(pods.values(), room))
    gaps: dict[str, str] = {}

    def known(names: Iterable[str], read: Callable[[], M | None]) -> M | None:
        try:
            return read() if (names := list(names)) else None
        except (Unknown, Rejected, UnusableCheckpoint) as gap:
            gaps.update(dict.fromkeys(names, str(gap)))
            return None

    devices = {name: known([name], partial(_devices, sources, pods, name)) for name in filter(is_extended, resources)}
    return replace(
        state,
        cpus=known({"cpu"}.intersection(resources), partial(_cpus, sources, pods)),
        memory=known(filter(is_memory, resources), partial(_memory, sources, pods)),
        devices={name: each for name, each in devices.items() if each},
        gaps=gaps,
    )


def _checkpoint(kind: type[C], files: NodeFiles) -> C:
    folders = (path.rpartition("/")[0] for path in files.paths if path.endswith(f"/{kind.file}"))
    if not (found := kind.read(files, next(folders, ""))):
        raise Unknown(f"the kubelet's {kind.file} was not found")
    return found


def _require_booked(pods: Iterable[Object], what: str) -> None:
    for pod in pods:
        raise Unknown(f"the kubelet has not booked the {what} of {pod_title(pod)}, which may have only just arrived")


def _wants_pinning(pod: Object) -> bool:
    is_guaranteed = pod["status"].get("qosClass") == "Guaranteed"
    return is_guaranteed and any(asks_for_pinning(pod, each) for each in containers_of(pod))


def _cpus(sources: Sources, pods: Pods) -> CpuManager | None:
    settings, topology = sources.settings, sources.topology
    if plugin := running_plugin(sources.files):
        raise Unknown(f"something other than the kubelet pins CPUs: {plugin.name} runs")
    if settings.policy == "none":
        _require_no_other_pinner(sources, pods)
        return None
    checkpoint = _checkpoint(CpuCheckpoint, sources.files)
    if {settings.policy, checkpoint.policy_name} != {"static"}:
        raise Unknown(f"the CPU policy is {settings.policy}, and that of the checkpoint {checkpoint.policy_name}")
    chooser = CpuChooser(topology, settings)
    reserved = chooser.reserved()
    held = union(cpus for own in checkpoint.entries.values() for cpus in own.values())
    if odd := (checkpoint.default_cpu_set | held | reserved) ^ topology.online:
        raise Unknown(f"the kubelet's checkpoint and the kernel disagree about {named(odd)}")
    _require_booked((it for uid, it in pods.items() if uid not in checkpoint.entries and _wants_pinning(it)), "CPUs")
    manager = CpuManager(chooser, reserved, checkpoint.default_cpu_set, checkpoint.entries)
    return reduce(CpuManager.without, checkpoint.entries.keys() - pods.keys(), manager)


def _require_no_other_pinner(sources: Sources, pods: Pods) -> None:
    """A plugin that is not known shows in a container that has just the CPUs which it asked for."""
    for each in running_containers(list(pods.values()), sources.files, {}, False, lambda _: False):
        if is_narrowed(pods[each.pod_uid], each, sources.topology.online):
            raise Unknown(f"something other than the kubelet pins CPUs: {each.name} has {named(each.cgroup.cpus)}")


def _memory(sources: Sources, pods: Pods) -> MemoryManager | None:
    if (policy := sources.settings.memory_policy) == "None":
        return None
    checkpoint = _checkpoint(MemoryCheckpoint, sources.files)
    if {policy, checkpoint.policy_name} != {"Static"}:
        raise Unknown(f"the memory policy is {policy}, and that of the checkpoint {checkpoint.policy_name}")
    managed = (uid for uid, it in pods.items() if it["status"].get("qosClass") == "Guaranteed")
    unbooked = (pods[uid] for uid in managed if uid not in checkpoint.entries)
    _require_booked((pod for pod in unbooked if not pod["spec"].get("resources")), "memory")
    manager = MemoryManager.of(checkpoint, sources.settings.minor)
    booked = Counter(number for own in manager.held.values() for each in own for number in each.group)
    if booked != Counter(manager.bookings):
        raise Unknown("the memory manager's checkpoint counts other bookings than it lists")
    return reduce(MemoryManager.without, checkpoint.entries.keys() - pods.keys(), manager)


def _devices(sources: Sources, pods: Pods, resource: str) -> DeviceManager | None:
    """Return None for an extended resource that no plugin serves, which is a mere number."""
    if not (checkpoint := device_checkpoint_in(sources.files)):
        raise Unknown("the device manager's checkpoint is in a form that is not known")
    if (ids := checkpoint.healthy.get(resource)) is None:
        return None
    status = sources.node["status"]
    offered, installed = (int(quantity(status.get(key, {}).get(resource, 0))) for key in ("allocatable", "capacity"))
    if offered != len(ids):
        raise Unknown(f"the node offers {offered} of {resource}, and the kubelet's checkpoint has {len(ids)}")
    given: dict[str, set[str]] = {}
    for (uid, _), assigned in checkpoint.assigned.items():
        given.setdefault(uid, set()).update(each.id for each in assigned if each.resource == resource)
    _require_booked((it for uid, it in pods.items() if not given.get(uid) and requested(it, resource)), resource)
    places, is_hearsay = _places(sources, checkpoint, resource)
    held = {uid: Counter(places[each] for each in own if each in places) for uid, own in given.items() if uid in pods}
    healthy = Counter(places.values())
    free = healthy - sum(held.values(), Counter[Group]())
    return DeviceManager(resource, healthy, free, held, max(installed - offered, 0), is_hearsay)


def _places(sources: Sources, checkpoint: DeviceCheckpoint, resource: str) -> tuple[Mapping[str, Group], bool]:
    """Return the NUMA nodes of each healthy device, and whether the plugin may be keeping them from the kubelet.

    The checkpoint has the plugin's word only on the devices that are assigned.
    """
    ids, reported = checkpoint.healthy[resource], sources.reported.get(resource, {})
    if sources.settings.topology_policy == "none":
        return dict.fromkeys(ids, NOWHERE), False
    if reported.keys() >= set(ids):
        return {each: reported[each] for each in ids}, False
    told: dict[str, Group] = {}
    for device in (it for assigned in checkpoint.assigned.values() for it in assigned if it.resource == resource):
        told[device.id] = told.get(device.id, NOWHERE).union([] if device.numa_node is None else [device.numa_node])
    if told and not any(told.values()):
        return dict.fromkeys(ids, NOWHERE), False
    by_kernel = {each: _place_by_kernel(sources, each) for each in ids}
    for each in ids:
        if each not in told and by_kernel[each] is None:
            raise Unknown(f"the id of the {resource} {each} does not tell on which NUMA node it is")
        if each in told and by_kernel[each] not in (None, told[each]) and not told.keys() >= set(ids):
            raise Unknown(f"the plugin of {resource} has {each} on another NUMA node than the kernel")
    return {each: told.get(each, by_kernel[each] or NOWHERE) for each in ids}, not told


def _place_by_kernel(sources: Sources, device_id: str) -> Group | None:
    if len(sources.topology.numa_nodes) == 1:
        return Group(sources.topology.numa_nodes)
    device = pci_device_of(sources.files, device_id)
    return Group({device.numa_node}) if device and device.numa_node is not None else None
