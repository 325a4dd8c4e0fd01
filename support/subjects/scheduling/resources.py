"""CPU and memory as a scheduler counts them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from support.cluster.pods import has_ended
from support.kube.kinds import Object
from support.kube.requests import requested
from support.quantities import millis, quantity

MIB = 2**20


@dataclass(frozen=True)
class Resources:
    """An amount of CPU and memory."""

    millicpus: int
    memory: int  # bytes

    def __sub__(self, other: "Resources") -> "Resources":
        return Resources(self.millicpus - other.millicpus, self.memory - other.memory)

    def __mul__(self, count: int) -> "Resources":
        return Resources(self.millicpus * count, self.memory * count)

    def __str__(self) -> str:
        return f"{self.millicpus}m of CPU and {self.memory // MIB}Mi of memory"

    def covers(self, other: "Resources") -> bool:
        return self.millicpus >= other.millicpus and self.memory >= other.memory

    def amounts(self) -> dict[str, str]:
        return {"cpu": f"{self.millicpus}m", "memory": str(self.memory)}

    @classmethod
    def of(cls, amounts: Object) -> "Resources":
        return cls(millis(amounts.get("cpu", 0)), math.ceil(quantity(amounts.get("memory", 0))))


ONE_POD = Resources(200, 64 * MIB)  # What each pod requests. Steps count capacity and queue shares in these.


def free_on(node: Object, pods: Iterable[Object]) -> Resources:
    """Return the node's allocatable resources, less the requests of those pods that have not ended."""
    free = Resources.of(node["status"]["allocatable"])
    for pod in pods:
        if not has_ended(pod):
            free -= Resources.of({resource: str(requested(pod, resource)) for resource in ("cpu", "memory")})
    return free
