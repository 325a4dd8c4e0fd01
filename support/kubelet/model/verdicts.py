"""The two ways in which an admission ends early, and the words for amounts and NUMA nodes."""

from collections.abc import Collection
from decimal import Decimal

from support.cpu.cpulist import counted, format_list

MISALIGNED, SPLIT_CORE, NO_ALLOCATION = "TopologyAffinityError", "SMTAlignmentError", "UnexpectedAdmissionError"
OUT_OF = "OutOf"  # The resource's name follows.
# How the reason of a pod starts that the node had no place for. An eviction or a shutdown says nothing of that.
REJECTIONS = (MISALIGNED, SPLIT_CORE, NO_ALLOCATION, OUT_OF, "NodeAffinity", "NodePorts")


class Rejected(Exception):
    """The kubelet would reject the pod. `reason` is the word that it would put in the pod's status."""

    def __init__(self, reason: str, why: str) -> None:
        super().__init__(why)
        self.reason = reason


class Unknown(Exception):
    """The model cannot tell what the kubelet would do. The message says why."""


def is_bytes(resource: str) -> bool:
    return resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")


def quantity_text(resource: str, amount: Decimal | int) -> str:
    """Return an amount as a manifest has it. Bytes from 10Mi on are rounded down to whole Mi."""
    if not is_bytes(resource):
        return str(int(amount)) if amount == int(amount) else f"{int(amount * 1000)}m"
    amount = int(amount) >> 20 << 20 if amount >= 10 * 2**20 else int(amount)
    power = next(power for power in (3, 2, 1, 0) if amount % 1024**power == 0) if amount else 0
    return f"{amount >> 10 * power}{('', 'Ki', 'Mi', 'Gi')[power]}"


def amount_text(resource: str, amount: Decimal | int) -> str:
    if resource == "cpu":
        return counted(int(amount)) if amount == int(amount) else f"{quantity_text(resource, amount)} of CPU"
    return counted(int(amount), "pod") if resource == "pods" else f"{quantity_text(resource, amount)} of {resource}"


def numa_text(group: Collection[int]) -> str:
    return f"NUMA node{'s' * (len(group) > 1)} {format_list(group)}"


def width_text(width: int) -> str:
    return "one NUMA node" if width == 1 else f"{width} NUMA nodes"


def at_most_free(width: int, amount: str) -> str:
    return f"{'none has' if width == 1 else f'no {width} have'} more than {amount} free"
