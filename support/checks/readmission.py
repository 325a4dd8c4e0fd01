"""Checks that a restarted kubelet would admit each running pod again. It takes them in the order of their creation."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from support.checks.base import NEXT_START, Cause, Check, Gap, Note, Observation, cause
from support.checks.locality import promises_locality
from support.checks.next_start import next_start
from support.checks.start_doubts import doubts
from support.cluster.pods import has_ended, is_leaving, pod_title
from support.cpu.cpulist import Cpus, counted, format_list, union
from support.kube.kinds import Object, statuses_of
from support.kube.requests import containers_by_role
from support.kube.selectors import unmet
from support.kubelet.admission import allocatable, allocatable_cpu, demand, left_by, out_of
from support.kubelet.checkpoints import CpuCheckpoint, MemoryCheckpoint, NumaState, UnusableCheckpoint
from support.kubelet.model.cpu_choice import CpuChooser
from support.kubelet.model.cpu_manager import CpuManager
from support.kubelet.model.hints import Group, Offer, merged
from support.kubelet.model.memory_manager import MemoryManager
from support.kubelet.model.verdicts import Rejected, Unknown
from support.kubelet.settings import BY_SOCKET, WHOLE_CORES, KubeletSettings
from support.node.cgroup_tree import CGROUP_TREE
from support.node.containers import kubelet_uid
from support.node.kubelet_host import KUBELET_HOST
from support.node.reading import Reading
from support.quantities import quantity
from support.report.text import size

DRAIN = "drain the node before the restart"
_NEW_HASH = 31  # From this minor version on, only a container's name and image tell whether it has changed.
_TRIED_UPGRADES = (32, 33, 34)  # tests/faults upgrades to each of these from the one before, under running pods.
_ALL_PODS = r"[/-]kubepods(\.slice)?$"  # Their cgroup.


def admitted_pods(node: Reading) -> list[Object]:
    """Return the pods that the kubelet would admit again, oldest first. Those that do not run yet take room too."""
    pods = (pod for pod in node.pods if not (has_ended(pod) or is_leaving(pod)))
    theirs = (pod for pod in pods if kubelet_uid(pod) not in node.own_pods)
    return sorted(theirs, key=lambda pod: pod["metadata"].get("creationTimestamp", ""))


def _running(node: Reading) -> list[Object]:
    return [pod for pod in admitted_pods(node) if pod["status"].get("phase") == "Running"]


def _rejection(node: Reading, pod: Object, reason: str, why: str, remedy: str = DRAIN) -> Cause:
    title = pod_title(pod)
    return cause(node, f"readmission-{reason}", title, [title], f"would be rejected with {reason}: {why}", remedy)


def _harmed(node: Reading) -> Iterator[Observation]:
    start, pods = next_start(node), _running(node)
    if not pods:
        return
    yield from rejections(node, start.settings)
    yield from _of_another_release(node, pods, start.settings)
    yield from _evictions(node, start.settings)
    yield from doubts(node)
    if start.unread and not start.proposal.version:
        yield start.unread


def rejections(node: Reading, settings: KubeletSettings) -> Iterator[Cause | Gap]:
    """Yield each running pod that a kubelet with these settings would not admit again, and a gap for each doubt."""
    pods = _running(node)
    for pod in pods:
        if lacks := " and ".join(unmet(pod, node.node_object)):
            why = f"it {lacks}, and the node no longer matches"
            yield _rejection(node, pod, "NodeAffinity", why, f"put the label back, or {DRAIN}")
    yield from _out_of_room(node, settings)
    yield from _of_devices(node, pods)
    for form, was, policy in (
        (CpuCheckpoint, node.settings.policy, settings.policy),
        (MemoryCheckpoint, node.settings.memory_policy, settings.memory_policy),
    ):
        if was != policy and node.files.get(f"{node.kubelet_root}/{form.file}") is None:
            yield Gap(f"without {form.file} the policy {policy} would place each running pod anew")
    is_stricter = promises_locality(settings) and _alignment(settings) != _alignment(node.settings)
    wants_cores = settings.policy == "static" and WHOLE_CORES in settings.options and settings.minor < 37
    if (is_stricter or wants_cores) and node.checkpoint_flaw:
        yield Gap(node.checkpoint_flaw)
        return
    try:
        yield from _misaligned(node, pods, settings) if is_stricter else ()
        yield from _out_of_cores(node, pods, settings) if wants_cores else ()
        if settings.memory_policy == node.settings.memory_policy == "Static":
            yield from _out_of_memory_for_init(node, pods, settings)
    except (UnusableCheckpoint, Unknown, Rejected) as error:
        yield Gap(str(error))
    except KeyError:
        yield Gap(f"{node.kubelet_root}/{MemoryCheckpoint.file} cannot be read")


def _alignment(settings: KubeletSettings) -> tuple[str, str, bool]:
    return settings.topology_policy, settings.topology_scope, BY_SOCKET in settings.options


def _of_another_release(node: Reading, pods: list[Object], settings: KubeletSettings) -> Iterator[Observation]:
    old, new = node.settings.minor, settings.minor
    if min(old, new) < _NEW_HASH <= max(old, new):
        evidence = f"hashes a container otherwise than 1.{old}, and would restart every one (kubernetes issue 129385)"
        yield cause(node, "container-restart", f"kubelet 1.{new}", map(pod_title, pods), evidence, DRAIN)
    elif old != new and (new != old + 1 or new not in _TRIED_UPGRADES):
        yield Gap(f"it is not known what the step from kubelet 1.{old} to 1.{new} does to running pods")
    elif old != new:
        yield Note("upstream supports a new minor release only on a drained node, though this step spares the pods")


def _evictions(node: Reading, settings: KubeletSettings) -> Iterator[Gap]:
    """Only the memory that is unused for certain counts. How much of the page cache would be given up is not known."""
    capacity = quantity(node.node_object["status"]["capacity"]["memory"])
    before, after = (
        max(each.threshold("memory", capacity, kind) for kind in ("evictionHard", "evictionSoft"))
        for each in (node.settings, settings)
    )
    if after > before and after > (free := sum(each.free for each in node.hardware.memory.values())):
        yield Gap(f"pods may be evicted: the threshold would be {size(int(after))} of memory, and {size(free)} is free")
    if after > before or settings.held_back("memory") > node.settings.held_back("memory"):
        tree, limit = CGROUP_TREE.of(node.files), _room(node, settings)["memory"]
        limit -= after - settings.threshold("memory", capacity)
        used = next((tree.used(each, "memory") for each in tree.usage if re.search(_ALL_PODS, each)), None)
        if used is None or used > limit:
            yield Gap(f"pods may be evicted or killed: they may use more than the {size(int(limit))} left to them")


def _of_devices(node: Reading, pods: list[Object]) -> Iterator[Gap]:
    """The kubelet asks nothing of the plugin for a container that runs."""
    if (devices := node.kubelet_files.devices) is None:
        yield Gap("the device manager's checkpoint cannot be read, so a pod may lose its devices")
        return
    for pod in pods:
        for role, each in containers_by_role(pod["spec"]):
            key = kubelet_uid(pod), each["name"]
            is_running = "running" in statuses_of(pod).get(each["name"], {}).get("state", {})
            if key in devices and (role == "init" or not is_running):
                yield Gap(
                    f"{pod_title(pod)} has a device in {each['name']}, which does not run. A kubelet may reject such "
                    "a pod if it starts before the device's plugin has registered (kubernetes issue 138446)"
                )


def _misaligned(node: Reading, pods: list[Object], settings: KubeletSettings) -> Iterator[Cause | Gap]:
    """The managers offer just the NUMA nodes that a container has, and a strict policy wants the same from all."""
    cpus = CpuCheckpoint.read(node.files, node.kubelet_root)
    memory = MemoryCheckpoint.read(node.files, node.kubelet_root) if settings.memory_policy == "Static" else None
    for pod in pods:
        uid, names = kubelet_uid(pod), [each["name"] for _, each in containers_by_role(pod["spec"])]
        pinned, blocks = node.assignments.get(uid, {}), memory.entries.get(uid, {}) if memory else {}
        units = [names] if settings.topology_scope == "pod" else [[name] for name in names]
        why, doubt = None, False
        for unit in units:
            own = union(pinned.get(name, Cpus()) for name in unit)
            of_memory = frozenset(
                number for it in unit for block in blocks.get(it, []) for number in block.numa_affinity
            )
            held = [each for name in unit for each in (node.kubelet_files.devices or {}).get((uid, name), [])]
            of_devices = frozenset(each.numa_node for each in held if each.numa_node is not None)
            # For several containers together, the memory manager's offer rests on the first alone.
            why = why or _misalignment(node, settings, own, {} if unit[1:] else {"memory": of_memory})
            homes = {"memory": of_memory, "devices": of_devices}
            doubt |= len(of_devices) > 1 or bool(_misalignment(node, settings, own, homes))
        if why and BY_SOCKET not in settings.options:
            yield _rejection(node, pod, "TopologyAffinityError", why, f"keep the topology policy and scope, or {DRAIN}")
        elif why or doubt or (blocks and _has_loose_init(node, pod, settings)) or (cpus and uid in cpus.pod_entries):
            yield Gap(f"it is not known whether the policy {settings.topology_policy} would admit {pod_title(pod)}")


def _misalignment(node: Reading, settings: KubeletSettings, cpus: Cpus, homes: dict[str, Group]) -> str | None:
    """`homes` has the NUMA nodes of what it holds besides CPUs."""
    topology = node.topology
    offers = [CpuManager(CpuChooser(topology, settings), Cpus(), cpus, {}).offer(len(cpus))] if cpus else []
    offers += (Offer(it, topology.numa_nodes, len(home), home.__eq__, str) for it, home in homes.items() if home)
    try:
        merged(offers, topology, settings)
    except Rejected:
        homes = {name: home for name, home in ({"CPUs": topology.numa_nodes_of(cpus)} | homes).items() if home}
        where = "it has " + " and ".join(f"{name} on NUMA node {format_list(home)}" for name, home in homes.items())
        if len(set(homes.values())) == 1 and settings.topology_policy == "restricted":
            return f"{where}, and fewer NUMA nodes could hold {counted(len(cpus))}"
        return f"{where}, which the policy {settings.topology_policy} does not take as aligned"
    return None


def _has_loose_init(node: Reading, pod: Object, settings: KubeletSettings) -> bool:
    """Return whether an init container's memory would be placed anew, and its CPUs do not say where."""
    cpus = [node.assignments.get(kubelet_uid(pod), {}).get(each["name"], Cpus()) for each in _inits(pod)]
    is_held = all(cpus) and len(node.topology.numa_nodes_of(union(cpus))) == 1
    return bool(cpus) and not (is_held and settings.topology_scope == "container")


def _inits(pod: Object) -> list[Object]:
    return [each for role, each in containers_by_role(pod["spec"]) if role == "init"]


def _room(node: Reading, settings: KubeletSettings) -> dict[str, Decimal]:
    """Return what would be allocatable, from the machine as it is now and the next settings."""
    capacity, offered = node.node_object["status"]["capacity"], allocatable(node.node_object)
    huge: Counter[str] = Counter()
    for memory in node.hardware.memory.values():
        huge.update(memory.huge_bytes)
    more_huge = sum(amount - quantity(capacity.get(name, 0)) for name, amount in huge.items())
    room = {name: Decimal(amount) for name, amount in huge.items()}
    for name in sorted(offered.keys() & {"memory", "ephemeral-storage"}):
        was, will = (
            it.held_back(name) + it.threshold(name, quantity(capacity[name])) for it in (node.settings, settings)
        )
        room[name] = offered[name] + was - will - (more_huge if name == "memory" else 0)
    most = Decimal(settings.config.get("maxPods") or offered["pods"])
    by_cores = Decimal(settings.config.get("podsPerCore") or 0) * len(node.topology.online)
    return room | {"cpu": allocatable_cpu(node.topology, settings), "pods": min(most, by_cores or most)}


def _out_of_room(node: Reading, settings: KubeletSettings) -> Iterator[Cause]:
    room = _room(node, settings)
    for pod in admitted_pods(node):
        if not (short := out_of(pod, room)):
            room = left_by([pod], room)
        elif pod["status"].get("phase") == "Running":
            amounts = (demand(pod, short), max(room[short], Decimal(0)))
            needs, left = (f"{float(each):g}" if short in ("cpu", "pods") else size(int(each)) for each in amounts)
            yield _rejection(node, pod, f"OutOf{short}", f"it needs {needs}, and older pods would leave {left}")


def _out_of_cores(node: Reading, pods: list[Object], settings: KubeletSettings) -> Iterator[Cause]:
    """Before 1.37 the kubelet looks for free cores before it sees that a container has its own."""
    if not (checkpoint := CpuCheckpoint.read(node.files, node.kubelet_root)):
        return
    topology, reserved = node.topology, CpuChooser(node.topology, settings).reserved()
    taken = union(checkpoint.held_by(uid) for uid, pod in node.pods_by_uid.items() if not has_ended(pod))
    free = len(topology.online - taken - union(core.cpus for core in topology.cores if core.cpus & reserved))
    for pod in pods:
        uid = kubelet_uid(pod)
        own = {f"its container {name}": cpus for name, cpus in checkpoint.entries.get(uid, {}).items()}
        for name, cpus in ({"the pod": checkpoint.held_by(uid)} if uid in checkpoint.pod_entries else own).items():
            if len(cpus) % topology.threads:
                why = f"{name} has {counted(len(cpus))}, which is not whole cores"
            elif len(cpus) > free:
                why = f"the kubelet would look for {counted(len(cpus))} for {name} among the {free} that are free"
                why += " (kubernetes issue 129078)"
            else:
                continue
            yield _rejection(node, pod, "SMTAlignmentError", why)
            break


def _out_of_memory_for_init(node: Reading, pods: list[Object], settings: KubeletSettings) -> Iterator[Cause]:
    """The memory manager forgets a finished init container, so a restarted one allocates its memory once more."""
    if not (checkpoint := MemoryCheckpoint.read(node.files, node.kubelet_root)):
        raise UnusableCheckpoint(f"{node.kubelet_root}/{MemoryCheckpoint.file} is missing")
    state = checkpoint.machine_state
    free = {number: Counter({name: it.free for name, it in each.memory_map.items()}) for number, each in state.items()}
    for pod in (pod for pod in pods if pod["status"].get("qosClass") == "Guaranteed"):
        uid = kubelet_uid(pod)
        blocks = checkpoint.entries.get(uid)
        forgotten = [each for each in _inits(pod) if blocks and each["name"] not in blocks]
        wanted: Counter[str] = Counter()
        for each in forgotten:  # Each reuses the memory of those before it.
            requests = each["resources"]["requests"].items()
            wanted |= Counter(
                {name: int(quantity(it)) for name, it in requests if name.startswith(("memory", "hugepages-"))}
            )
        if not wanted:
            continue
        cpus = union(node.assignments.get(uid, {}).get(each["name"], frozenset()) for each in forgotten)
        home = set(node.topology.numa_nodes_of(cpus))
        places = list(_places(state, settings.topology_policy, home if promises_locality(settings) else set()))
        if settings.topology_policy == "restricted":
            width = MemoryManager.of(checkpoint, settings.minor).width(wanted)
            places = [each for each in places if len(each) == width]
        if place := next((it for it in places if sum((free[number] for number in it), Counter()) >= wanted), None):
            for number in place:
                taken = free[number] & wanted
                free[number], wanted = free[number] - taken, wanted - taken
        else:
            why = (
                f"the kubelet would allocate {size(wanted['memory'])} again for the finished init container "
                f"{forgotten[0]['name']}, and no NUMA node that it may use has that free (kubernetes issue 123971)"
            )
            yield _rejection(node, pod, "UnexpectedAdmissionError", why)


def _places(state: dict[int, NumaState], policy: str, home: set[int]) -> Iterator[tuple[int, ...]]:
    """Yield the sets of NUMA nodes that a block may span, smallest first. One that is in use stays in its group."""
    unused = [number for number, each in state.items() if not each.number_of_assignments]
    groups = {tuple(sorted(each.cells)) for each in state.values() if each.number_of_assignments}
    groups |= {(number,) for number in unused} | set(combinations(unused, 2)) | {tuple(unused)} - {()}
    for group in sorted(groups, key=lambda each: (len(each), each)):
        if (len(group) == 1 or policy != "single-numa-node") and (not home or set(group) == home):
            yield group


ADMITTED_AGAIN = Check(
    id="AUDIT-06",
    then="a restarted kubelet would admit each running pod again",
    expected="running pods that a restarted kubelet would admit again",
    kinds={"readmission-*": NEXT_START, "container-restart": NEXT_START},
    observe=_harmed,
    examines=lambda node: map(pod_title, _running(node)),
    about="pods",
    probes=[KUBELET_HOST, CGROUP_TREE],
    drawn=False,
)
