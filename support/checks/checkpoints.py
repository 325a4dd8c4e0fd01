"""Checks that a kubelet would accept its checkpoints at its next start, by the rules that it applies then."""

from collections import Counter
from collections.abc import Iterator

from support.checks.base import Check, Gap, Observation, cause
from support.checks.next_start import next_start
from support.cpu.cpulist import format_list, named, parse_list, union
from support.kube.kinds import Object
from support.kubelet.settings import STRICT_RESERVATION, KubeletSettings
from support.node.checkpoints import CPU, MEMORY, BrokenCheckpoint, UnusableCheckpoint, checkpoint_in
from support.node.reading import Reading
from support.quantities import quantity
from support.report.text import size

REMEDY = "undo the change, or drain the node and remove the checkpoint before the restart"


def _refused(node: Reading) -> Iterator[Observation]:
    settings = next_start(node).settings
    for name, policy, flaws in ((CPU, settings.policy, _cpu_flaws), (MEMORY, settings.memory_policy, _memory_flaws)):
        path = f"{node.kubelet_root}/{name}"
        try:
            checkpoint = checkpoint_in(node.files, node.kubelet_root, name)
            if checkpoint and checkpoint["policyName"] != policy:
                found = [f"is of the policy {checkpoint['policyName']}, and the next one is {policy}"]
            else:
                found = list(flaws(node, checkpoint, settings)) if checkpoint and policy.lower() == "static" else []
        except BrokenCheckpoint as error:
            found = [error.flaw]
        except UnusableCheckpoint as error:
            yield Gap(str(error))
            continue
        except KeyError as missing:
            yield Gap(f"{path} has no {missing}, and is in a form that is not known")
            continue
        if found:
            evidence = f"{', and '.join(found)}, so the kubelet would exit in a loop"
            yield cause(node, "stale-checkpoint", path, [], evidence, REMEDY)
        elif not checkpoint and name == MEMORY and node.settings.memory_policy == "Static":
            yield Gap(f"{path} is missing, though the memory policy is Static")


def _cpu_flaws(node: Reading, checkpoint: Object, settings: KubeletSettings) -> Iterator[str]:
    online, shared = node.topology.online, parse_list(checkpoint["defaultCpuSet"])
    pinned = union(cpus for containers in node.assignments.values() for cpus in containers.values())
    strict = STRICT_RESERVATION in KubeletSettings(settings.config, settings.version).options
    reserved, known = settings.reserved(node.topology), shared | pinned
    if not settings.reserved_list and settings.reserved_millicpus == node.settings.reserved_millicpus:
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


def _memory_flaws(node: Reading, checkpoint: Object, settings: KubeletSettings) -> Iterator[str]:
    state = {int(number): each["memoryMap"] for number, each in checkpoint["machineState"].items()}
    if set(state) != set(node.hardware.memory):
        yield f"has NUMA node {format_list(state)}, and the machine has {format_list(node.hardware.memory)}"
        return
    reserved = {each.get("numaNode", 0): each["limits"] for each in settings.config.get("reservedMemory") or []}
    for number, memory in node.hardware.memory.items():
        totals = {pool.resource: pool.total * pool.size for pool in memory.huge_pages} | {"memory": memory.total}
        for resource in sorted(totals.keys() | state[number].keys()):
            table = state[number].get(resource) or {"total": 0, "systemReserved": 0}
            where, now = f"of {resource} on NUMA node {number}", totals.get(resource, 0)
            if table["total"] != now:
                change = f"{size(abs(now - table['total']))} {'more' if now > table['total'] else 'less'}"
                yield f"has {size(table['total'])} {where}, where the machine now has {change}"
            if table["systemReserved"] != (wanted := int(quantity(reserved.get(number, {}).get(resource, 0)))):
                yield f"reserves {size(table['systemReserved'])} {where}, where the settings reserve {size(wanted)}"
    if settings.minor < 32:
        yield from _misplaced_blocks(checkpoint, state)


def _misplaced_blocks(checkpoint: Object, state: dict[int, Object]) -> Iterator[str]:
    """Replay the blocks as a kubelet before 1.32 does, which fills each block's NUMA nodes in order."""
    used: Counter[tuple[int, str]] = Counter()
    containers = (blocks for pod in (checkpoint.get("entries") or {}).values() for blocks in pod.values())
    for block in (block for blocks in containers for block in blocks):
        left = block["size"]
        for number in block["numaAffinity"]:
            taken = min(left, state[number][block["type"]]["allocatable"] - used[number, block["type"]])
            used[number, block["type"]] += taken
            left -= taken
    if any(
        table["reserved"] != used[number, name] for number, tables in state.items() for name, table in tables.items()
    ):
        yield "splits a pod's memory between NUMA nodes otherwise than a new kubelet expects (kubernetes issue 113130)"


def _checkpoints(node: Reading) -> list[str]:
    return [path for name in (CPU, MEMORY) if node.files.get(path := f"{node.kubelet_root}/{name}") is not None]


def fit_the_machine() -> Check[Reading]:
    return Check("checkpoints that fit the machine and the settings", _refused, _checkpoints, drawn=False)
