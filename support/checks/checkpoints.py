"""Checks that a kubelet would accept its checkpoints at its next start, by the rules that it applies then."""

import math
from collections import Counter
from collections.abc import Iterator

from support.checks.base import NEXT_START, Check, Gap, Observation, cause
from support.checks.next_start import NextStart, next_start
from support.checks.start_doubts import doubts
from support.cpu.cpulist import format_list, named, union
from support.kubelet.checkpoints import BrokenCheckpoint, CpuCheckpoint, MemoryCheckpoint, UnusableCheckpoint, object_in
from support.kubelet.model.cpu_choice import CpuChooser
from support.kubelet.model.verdicts import Rejected, Unknown
from support.kubelet.settings import STRICT_RESERVATION, KubeletSettings
from support.node.grants import grant_of
from support.node.kubelet_host import KUBELET_HOST
from support.node.parts import Basis, Part
from support.node.pinners import running_plugin
from support.node.reading import Reading
from support.report.text import size

# A kubelet that still runs would write the file again.
_REMOVE = "drain the node, stop the kubelet, remove the checkpoint and start the kubelet"
_FORMS = (CpuCheckpoint, MemoryCheckpoint)
_ORDERING = {"distribute-cpus-across-numa", "distribute-cpus-across-cores", "prefer-align-cpus-by-uncorecache"}
# The further checkpoints: the feature gate under which each is read, and the minor versions that have it.
_STATES = {
    "allocated_pods_state": ("InPlacePodVerticalScaling", range(33, 100)),
    "actuated_pods_state": ("InPlacePodVerticalScaling", range(33, 100)),
    "pod_status_manager_state": ("InPlacePodVerticalScaling", range(33)),
    "dra_manager_state": ("DynamicResourceAllocation", range(100)),
}


def _refused(node: Reading) -> Iterator[Observation]:
    start = next_start(node)
    if start.host and start.host.clearing:
        yield Gap(f"{start.host.clearing[0]} removes a checkpoint at each start, so pods may be placed anew")
        return
    yield from _refused_by_managers(node, start.settings)
    yield from [start.unread] if start.unread else [*_broken_states(node, start), *doubts(node)]


def _reserved_count(settings: KubeletSettings) -> int | None:
    """Return how many CPUs the kubelet chooses to reserve, or None if it is given a list."""
    return None if settings.reserved_list else math.ceil(settings.reserved_millicpus / 1000)


def _reserves_otherwise(now: KubeletSettings, then: KubeletSettings) -> bool:
    """Return whether the kubelet would choose its reserved CPUs anew, in an order that some option has a part in."""
    was, will = ((_reserved_count(each), each.options & _ORDERING) for each in (now, then))
    return now.policy == then.policy == "static" and will[0] is not None and was != will and bool(was[1] | will[1])


def _exit(node: Reading, path: str, flaws: list[str], remedy: str = _REMOVE) -> Observation:
    evidence = f"{', and '.join(flaws)}, so the kubelet would exit in a loop"
    return cause(node, "stale-checkpoint", path, [], evidence, remedy)


def _broken_states(node: Reading, start: NextStart) -> Iterator[Observation]:
    for name, text in (start.host.states if start.host else {}).items():
        path, (gate, minors) = f"{node.kubelet_root}/{name}", _STATES[name]
        try:
            object_in(path, text)
        except BrokenCheckpoint as error:
            if start.settings.minor in minors and start.settings.is_on(gate) is not False:
                yield _exit(node, path, [error.flaw])


def _refused_by_managers(node: Reading, settings: KubeletSettings) -> Iterator[Observation]:
    for form in _FORMS:
        path, remedy = f"{node.kubelet_root}/{form.file}", f"undo the change; or {_REMOVE}"
        try:
            checkpoint = form.read(node.files, node.kubelet_root)
            found = list(_flaws(node, checkpoint, settings)) if checkpoint else []
            if form.has_wrong_checksum(node.files, node.kubelet_root, node.settings.version[1]):
                found, remedy = [*found, "does not match its checksum"], _REMOVE
        except BrokenCheckpoint as error:
            found, remedy = [error.flaw], _REMOVE
        except UnusableCheckpoint as error:
            yield Gap(str(error))
            continue
        except (Unknown, Rejected):
            yield Gap("it is not known which CPUs the kubelet would reserve under its policy options")
            continue
        except KeyError as missing:
            yield Gap(f"{path} has no {missing}, and is in a form that is not known")
            continue
        if found:
            if form is CpuCheckpoint and settings.policy != node.settings.policy and (other := other_pinner(node)):
                remedy = f"keep cpuManagerPolicy {node.settings.policy}, or it would undo the pins of {other}"
            yield _exit(node, path, found, remedy)
        elif not checkpoint and form is MemoryCheckpoint and node.settings.memory_policy == "Static":
            yield Gap(f"{path} is missing, though the memory policy is Static")


def other_pinner(node: Reading) -> str | None:
    """Name the program that pins in the kubelet's place, if there is one."""
    pinners = (running_plugin(node.files), *(grant_of(each).pinner for each in node.containers if each.pinned))
    return None if node.settings.policy == "static" else next((each.name for each in pinners if each), None)


def _flaws(node: Reading, checkpoint: CpuCheckpoint | MemoryCheckpoint, settings: KubeletSettings) -> Iterator[str]:
    policy = settings.policy if isinstance(checkpoint, CpuCheckpoint) else settings.memory_policy
    if checkpoint.policy_name is None:
        raise KeyError("policyName")
    if checkpoint.policy_name != policy:
        yield f"is of the policy {checkpoint.policy_name}, and the next one is {policy}"
    elif policy.lower() != "static":
        return
    elif isinstance(checkpoint, CpuCheckpoint):
        yield from _cpu_flaws(node, checkpoint, settings)
    else:
        yield from _memory_flaws(node, checkpoint, settings)


def _cpu_flaws(node: Reading, checkpoint: CpuCheckpoint, settings: KubeletSettings) -> Iterator[str]:
    online, shared = node.topology.online, checkpoint.default_cpu_set
    pinned = union(map(checkpoint.held_by, {*checkpoint.entries, *checkpoint.pod_entries}))
    strict = STRICT_RESERVATION in settings.options
    reserved, known = settings.reserved(node.topology), shared | pinned
    if _reserves_otherwise(node.settings, settings):
        reserved = CpuChooser(node.topology, settings).reserved()
    elif not settings.reserved_list and _reserved_count(settings) == _reserved_count(node.settings):
        # The kubelet has chosen the CPUs, and will choose alike. Only their number is certain.
        if not strict:
            reserved = frozenset()
        elif len(online - known) == len(reserved):
            reserved = online - known
    if not shared:
        if pinned:
            yield "has an empty shared pool"
        return
    if gone := (known | reserved) - online:
        yield f"counts on the offline {named(gone)}"
    if new := online - known - (reserved if strict else frozenset()):
        yield f"lacks the online {named(new)}"
    if strict and reserved & known:
        yield f"has the reserved {named(reserved & known)}, which {STRICT_RESERVATION} forbids"
    if not strict and reserved & pinned:
        yield f"has the reserved {named(reserved & pinned)} pinned to a container"
    if shared & pinned:
        yield f"has {named(shared & pinned)} both pinned and shared"


def _memory_flaws(node: Reading, checkpoint: MemoryCheckpoint, settings: KubeletSettings) -> Iterator[str]:
    node.files.require(Part.HUGE_PAGES)
    state = checkpoint.machine_state
    if set(state) != set(node.hardware.memory):
        yield f"has NUMA node {format_list(state)}, and the machine has {format_list(node.hardware.memory)}"
        return
    for number, memory in node.hardware.memory.items():
        totals, tables = memory.huge_bytes | {"memory": memory.total}, state[number].memory_map
        for resource in sorted(totals.keys() | tables.keys()):
            total, reserved = (table.total, table.system_reserved) if (table := tables.get(resource)) else (0, 0)
            where, now = f"of {resource} on NUMA node {number}", totals.get(resource, 0)
            if total != now:
                change = f"{size(abs(now - total))} {'more' if now > total else 'less'}"
                yield f"has {size(total)} {where}, where the machine now has {change}"
            if reserved != (wanted := settings.reserved_memory(number, resource)):
                yield f"reserves {size(reserved)} {where}, where the settings reserve {size(wanted)}"
    if settings.minor < 32:
        yield from _misplaced_blocks(checkpoint)


def _misplaced_blocks(checkpoint: MemoryCheckpoint) -> Iterator[str]:
    """Replay the blocks as a kubelet before 1.32 does, which fills each block's NUMA nodes in order."""
    state = {number: each.memory_map for number, each in checkpoint.machine_state.items()}
    used: Counter[tuple[int, str]] = Counter()
    for block in (block for pod in checkpoint.entries.values() for blocks in pod.values() for block in blocks):
        left = block.size
        for number in block.numa_affinity:
            taken = min(left, state[number][block.type].allocatable - used[number, block.type])
            used[number, block.type] += taken
            left -= taken
    if any(table.reserved != used[number, name] for number, tables in state.items() for name, table in tables.items()):
        yield "splits a pod's memory between NUMA nodes otherwise than a new kubelet expects (kubernetes issue 113130)"


def _checkpoints(node: Reading) -> list[str]:
    return [path for form in _FORMS if node.files.get(path := f"{node.kubelet_root}/{form.file}") is not None]


CHECKPOINTS_FIT = Check(
    id="AUDIT-06",
    then="each checkpoint fits the machine as it is now, and the settings on disk",
    expected="checkpoints that fit the machine and the settings",
    kinds={"stale-checkpoint": NEXT_START + 20},
    observe=_refused,
    examines=_checkpoints,
    about="the node",
    probes=[KUBELET_HOST],
    drawn=False,
    basis=Basis((Part.KUBELET,), (Part.CONFIGZ,)),
)
