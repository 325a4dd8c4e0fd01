"""The checksums in the managers' checkpoints. Each is a hash of the text as which Go prints the checkpoint's value."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

from support.kube.kinds import Object

RELEASES = range(30, 35)  # The minor versions whose checkpoints these have been compared with. Later ones differ.
_TABLE = {
    "TotalMemSize": "total",
    "SystemReserved": "systemReserved",
    "Allocatable": "allocatable",
    "Reserved": "reserved",
    "Free": "free",
}


def of_cpu_checkpoint(document: Object) -> int:
    entries = _map(document.get("entries") or {}, _map)
    fields = f"DefaultCPUSet:(string){document['defaultCpuSet']} Entries:(map[string]map[string]string){entries}"
    return _hash("CPUManagerCheckpoint", document, fields)


def of_memory_checkpoint(document: Object) -> int:
    state = _map({int(number): each for number, each in document["machineState"].items()}, _numa_node)
    entries = _map(document.get("entries") or {}, lambda pod: _map(pod, lambda blocks: _list(blocks, _block)))
    fields = f"MachineState:(state.NUMANodeMap){state} Entries:(state.ContainerMemoryAssignments){entries}"
    return _hash("MemoryManagerCheckpoint", document, fields)


def _numa_node(state: Object) -> str:
    tables = _map(state["memoryMap"], _table)
    return (
        f"<*>{{NumberOfAssignments:(int){state['numberOfAssignments']} "
        f"MemoryMap:(map[v1.ResourceName]*state.MemoryTable){tables} Cells:([]int){_list(state['cells'])}}}"
    )


def _table(table: Object) -> str:
    return "<*>{" + " ".join(f"{field}:(uint64){table[key]}" for field, key in _TABLE.items()) + "}"


def _block(block: Object) -> str:
    affinity = _list(block["numaAffinity"])
    return f"{{NUMAAffinity:([]int){affinity} Type:(v1.ResourceName){block['type']} Size:(uint64){block['size']}}}"


def _map(pairs: Mapping[Any, Any], printed: Callable[[Any], str] = str) -> str:
    return "map[" + " ".join(f"{key}:{printed(pairs[key])}" for key in sorted(pairs)) + "]"


def _list(items: list[Any], printed: Callable[[Any], str] = str) -> str:
    return "[" + " ".join(map(printed, items)) + "]"


def _hash(name: str, document: Object, fields: str) -> int:
    """FNV-1a, with 32 bits."""
    text = f"(*state.{name}){{PolicyName:(string){document['policyName']} {fields} Checksum:(checksum.Checksum)0}}"
    return reduce(lambda so_far, byte: (so_far ^ byte) * 16777619 & 0xFFFFFFFF, text.encode(), 2166136261)
