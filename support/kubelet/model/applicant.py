"""A new pod, as the kubelet's managers and its check of requests see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from support.kube.kinds import Object
from support.kube.requests import Role, containers_by_role, effective_request
from support.kubelet.admission import demand
from support.quantities import quantity

WHOLE_POD = "the pod"


def is_memory(resource: str) -> bool:
    return resource == "memory" or resource.startswith("hugepages-")


def is_extended(resource: str) -> bool:
    return "/" in resource


@dataclass(frozen=True)
class Claim:
    """What the managers are to find for one container, or for a whole pod, if their policies are static."""

    name: str
    role: Role
    amounts: Mapping[str, int]

    @property
    def title(self) -> str:
        return self.name if self.name == WHOLE_POD else f"{'init ' * (self.role == 'init')}container {self.name}"

    @property
    def cpus(self) -> int:
        return self.amounts.get("cpu", 0)

    @cached_property
    def memory(self) -> dict[str, int]:
        return {name: amount for name, amount in self.amounts.items() if is_memory(name)}


@dataclass(frozen=True, eq=False)
class Applicant:
    """A pod as the API server stores it: with its requests filled in, and its QoS class."""

    pod: Object

    @property
    def has_pod_level_resources(self) -> bool:
        return any((self.pod["spec"].get("resources") or {}).values())

    @cached_property
    def requests(self) -> dict[str, Decimal]:
        """What counts against the node's allocatable resources, in the order in which the kubelet checks it."""
        spec = self.pod["spec"]
        holders = [spec, *(each for _, each in containers_by_role(spec))]
        names = {name for each in holders for name in _requests(each)} | set(spec.get("overhead") or ())
        first = ["pods", "cpu", "memory", "ephemeral-storage"]
        return {name: it for name in first + sorted(names - set(first)) if (it := demand(self.pod, name))}

    @cached_property
    def claims(self) -> Sequence[Claim]:
        """One for each container, in the order of their start. Only a guaranteed pod's CPUs and memory are managed."""
        managed = self.pod["status"]["qosClass"] == "Guaranteed" and not self.has_pod_level_resources

        def amounts(container: Object) -> dict[str, int]:
            asked = {name: quantity(amount) for name, amount in _requests(container).items()}
            return {
                name: int(amount)
                for name, amount in asked.items()
                if is_extended(name) or (managed and (is_memory(name) or (name == "cpu" and amount % 1 == 0)))
            }

        return [Claim(each["name"], role, amounts(each)) for role, each in containers_by_role(self.pod["spec"])]

    @cached_property
    def managed(self) -> list[str]:
        return sorted({name for each in self.claims for name in each.amounts})

    @property
    def resources(self) -> set[str]:
        """All that its admission depends on. A request for 0 devices counts for nothing, and still gets hints."""
        return {*self.requests, *self.managed}

    @cached_property
    def whole(self) -> Claim:
        """The claim under the scope of a pod. The memory manager overlooks what no plain container asks for."""
        of_apps = {name for each in self.claims if each.role == "app" for name in each.amounts}
        return Claim(
            WHOLE_POD,
            "app",
            {
                name: int(effective_request((each.role, each.amounts.get(name, 0)) for each in self.claims))
                for name in self.managed
                if name in of_apps or not is_memory(name)
            },
        )


def _requests(holder: Object) -> Object:
    return (holder.get("resources") or {}).get("requests") or {}
