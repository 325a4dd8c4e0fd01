"""Checks that a restarted kubelet would admit each running pod again. It takes them in the order of their creation."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from support.checks.base import NEXT_START, Cause, Check, Gap, Note, Observation, cause
from support.checks.locality import promises_locality
from support.checks.next_start import next_start
from support.cluster.pods import has_ended, is_leaving, pod_title
from support.cpu.cpulist import counted, union
from support.kube.kinds import Object
from support.kube.requests import containers_by_role
from support.kube.selectors import unmet
from support.kubelet.admission import allocatable, allocatable_cpu, demand, left_by, out_of
from support.kubelet.checkpoints import MemoryCheckpoint, NumaState, UnusableCheckpoint
from support.kubelet.settings import WHOLE_CORES, KubeletSettings
from support.node.containers import kubelet_uid
from support.node.reading import Reading
from support.quantities import quantity
from support.report.text import size

DRAIN = "drain the node before the restart"


def _running(node: Reading) -> list[Object]:
    pods = (pod for pod in node.pods if pod["status"].get("phase") == "Running" and not is_leaving(pod))
    theirs = (pod for pod in pods if kubelet_uid(pod) not in node.own_pods)
    return sorted(theirs, key=lambda pod: pod["metadata"].get("creationTimestamp", ""))


def _rejection(node: Reading, pod: Object, reason: str, why: str, remedy: str = DRAIN) -> Cause:
    title = pod_title(pod)
    return cause(node, f"readmission-{reason}", title, [title], f"would be rejected with {reason}: {why}", remedy)


def _rejected(node: Reading) -> Iterator[Observation]:
    settings, pods = next_start(node).settings, _running(node)
    for pod in pods:
        if lacks := " and ".join(unmet(pod, node.node_object)):
            why = f"it {lacks}, and the node no longer matches"
            yield _rejection(node, pod, "NodeAffinity", why, f"put the label back, or {DRAIN}")
    yield from _out_of_room(node, pods, settings)
    if settings.policy == "static" and WHOLE_CORES in settings.options:
        yield from [Gap(node.checkpoint_flaw)] if node.checkpoint_flaw else _out_of_cores(node, pods, settings)
    if settings.memory_policy == node.settings.memory_policy == "Static":
        try:
            yield from _out_of_memory_for_init(node, pods, settings)
        except (UnusableCheckpoint, KeyError):
            yield Gap(f"{node.kubelet_root}/{MemoryCheckpoint.file} cannot be read")
    for pod in pods:
        if any((kubelet_uid(pod), each["name"]) in (node.kubelet_files.devices or {}) for each in _inits(pod)):
            yield Note(
                f"{pod_title(pod)} had a device in an init container. A kubelet may reject such a pod if it starts "
                "before the device's plugin has registered (kubernetes issue 138446)"
            )


def _inits(pod: Object) -> list[Object]:
    return [each for role, each in containers_by_role(pod["spec"]) if role == "init"]


def _room(node: Reading, settings: KubeletSettings) -> dict[str, Decimal]:
    """Return what would be allocatable, from the machine as it is now and the next settings."""
    capacity, offered = node.node_object["status"]["capacity"], allocatable(node.node_object)
    huge: Counter[str] = Counter()
    for memory in node.hardware.memory.values():
        huge.update(memory.huge_bytes)
    more_huge = sum(amount - quantity(capacity.get(name, 0)) for name, amount in huge.items())
    return {name: Decimal(amount) for name, amount in huge.items()} | {
        "cpu": allocatable_cpu(node.topology, settings),
        "memory": offered["memory"] - more_huge - settings.held_back("memory") + node.settings.held_back("memory"),
        "pods": Decimal(settings.config.get("maxPods") or offered["pods"]),
    }


def _out_of_room(node: Reading, pods: list[Object], settings: KubeletSettings) -> Iterator[Cause]:
    room = _room(node, settings)
    for pod in pods:
        if short := out_of(pod, room):
            amounts = (demand(pod, short), max(room[short], Decimal(0)))
            needs, left = (f"{float(each):g}" if short in ("cpu", "pods") else size(int(each)) for each in amounts)
            yield _rejection(node, pod, f"OutOf{short}", f"it needs {needs}, and older pods would leave {left}")
        else:
            room = left_by([pod], room)


def _out_of_cores(node: Reading, pods: list[Object], settings: KubeletSettings) -> Iterator[Cause]:
    """Before 1.37 the kubelet looks for free cores before it sees that a container has its own."""
    topology, reserved = node.topology, settings.reserved(node.topology)
    living = (uid for uid, pod in node.pods_by_uid.items() if not has_ended(pod))
    taken = union(cpus for uid in living for cpus in node.assignments.get(uid, {}).values())
    free = len(topology.online - taken - union(core.cpus for core in topology.cores if core.cpus & reserved))
    for pod in pods:
        for name, cpus in node.assignments.get(kubelet_uid(pod), {}).items():
            if len(cpus) % topology.threads:
                why = f"its container {name} has {counted(len(cpus))}, which is not whole cores"
            elif len(cpus) > free and settings.minor < 37:
                why = f"the kubelet would look for {counted(len(cpus))} for {name} among the {free} that are free"
                why += " (kubernetes issue 129078)"
            else:
                continue
            yield _rejection(node, pod, "SMTAlignmentError", why)
            break


def _out_of_memory_for_init(node: Reading, pods: list[Object], settings: KubeletSettings) -> Iterator[Cause]:
    """The memory manager forgets a finished init container, so a restarted one allocates its memory once more."""
    if not (checkpoint := MemoryCheckpoint.read(node.files, node.kubelet_root)):
        raise UnusableCheckpoint("there is no checkpoint")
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
        places = _places(state, settings.topology_policy, home if promises_locality(settings) else set())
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
    kinds={"readmission-*": NEXT_START},
    observe=_rejected,
    examines=lambda node: map(pod_title, _running(node)),
    about="pods",
    drawn=False,
)
