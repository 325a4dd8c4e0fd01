"""The checkpoints by which the clone's kubelet gives each stand-in the CPUs and the NUMA nodes of its pod."""

import json
from collections.abc import Iterator

from nodespec.rehearsal.scale import Scale
from support.cpu.cpulist import format_list, union
from support.errors import NotRun
from support.kube.kinds import Object
from support.kubelet.checkpoints import Assignments, Block, CpuCheckpoint, MemoryCheckpoint
from support.kubelet.model.applicant import Applicant
from support.node.reading import Reading

# The UID of a pod that does not exist. To drop it, the kubelet writes each checkpoint anew, in its own form.
GHOST = "ghost"
Uids = dict[str, str]  # Of each pod's stand-in, by the pod's own.


def pinned(scale: Scale, uids: Uids) -> Assignments:
    """Return the CPUs of the stand-ins' containers, by the clone's UIDs and numbers."""
    booked = ((uids[uid], own) for uid, own in scale.node.assignments.items() if uid in uids)
    return {uid: {name: scale.cpus.of(cpus) for name, cpus in own.items()} for uid, own in booked}


def checkpoints(scale: Scale, uids: Uids, empty: Reading) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each. `empty` is the clone with the node's settings and no pod."""
    cpus = CpuCheckpoint.read(empty.files, empty.kubelet_root)
    if cpus and (entries := pinned(scale, uids)):
        shared = cpus.default_cpu_set - union(each for own in entries.values() for each in own.values())
        texts = {uid: {name: format_list(each) for name, each in own.items()} for uid, own in entries.items()}
        state: Object = {"defaultCpuSet": format_list(shared), "entries": texts | {GHOST: {GHOST: ""}}}
        yield cpus.file, json.dumps({"policyName": cpus.policy_name, **state, "checksum": 0})  # 0 fits any content.
    memory = MemoryCheckpoint.read(empty.files, empty.kubelet_root)
    if memory and (blocks := _blocks(scale, uids)):
        first = next(block for own in blocks.values() for each in own.values() for block in each)
        memory.entries = blocks | {GHOST: {GHOST: [first.model_copy(update={"size": 0})]}}
        for block in (block for own in memory.entries.values() for each in own.values() for block in each):
            _book(memory, block)
        state = memory.model_dump(by_alias=True)
        yield memory.file, json.dumps(state | {"checksum": MemoryCheckpoint.checksum_of(state)})


def _blocks(scale: Scale, uids: Uids) -> dict[str, dict[str, list[Block]]]:
    """A finished init container gets empty blocks, with which it starts and takes no room from the others."""
    node, found = scale.node, {}
    real = MemoryCheckpoint.read(node.files, node.kubelet_root)
    for uid, own in real.entries.items() if real else ():
        if uid in uids and own:
            blocks = {name: [_scaled(block, scale) for block in each] for name, each in own.items()}
            empty = [block.model_copy(update={"size": 0}) for block in next(iter(blocks.values()))]
            inits = (claim.name for claim in Applicant(node.pods_by_uid[uid]).claims if claim.role == "init")
            found[uids[uid]] = dict.fromkeys(inits, empty) | blocks
    return found


def _scaled(block: Block, scale: Scale) -> Block:
    places = sorted(scale.numa_nodes[number] for number in block.numa_affinity)
    return block.model_copy(update={"numa_affinity": places, "size": scale.limit(block.type, block.size)})


def _book(checkpoint: MemoryCheckpoint, block: Block) -> None:
    left = block.size
    for number in block.numa_affinity:
        state = checkpoint.machine_state[number]
        state.number_of_assignments, state.cells = state.number_of_assignments + 1, block.numa_affinity
        table = state.memory_map[block.type]
        taken = min(left, table.free)
        table.reserved, table.free, left = table.reserved + taken, table.free - taken, left - taken
    if left:
        raise NotRun(f"its pods' {block.type} does not fit on the NUMA nodes of the clone")
