"""A pod of the user's, described as the planner and the Thens know a pod."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import ClassVar

from support.cpu.amounts import Amount
from support.cpu.capacity import CpuCapacity
from support.kube.kinds import Object
from support.kube.requests import Role, containers_by_role, requests_and_limits
from support.kubelet.requirement import KubeletRequirement
from support.node.containers import allocated_millicpus
from support.node.target import TargetNode
from support.quantities import millis, quantity
from support.settings import Toleration
from support.workloads.request import ContainerRequest, PodRequest


@dataclass(frozen=True)
class UsersPod(PodRequest):
    """The need for room for a user's pod. It never has the kubelet changed to suit the pod."""

    tolerations: tuple[Toleration, ...] = field(default=(), hash=False)
    pod_level: Mapping[str, Decimal] = field(default_factory=dict, hash=False)  # The requests in `spec.resources`.
    is_users: ClassVar[bool] = True

    @property
    def resource_names(self) -> set[str]:
        return super().resource_names | (self.pod_level.keys() - {"cpu"})

    def amount_of(self, resource: str, capacity: CpuCapacity) -> Decimal:
        return self.pod_level.get(resource) or super().amount_of(resource, capacity)

    def requirement(self, target: TargetNode) -> KubeletRequirement:
        return KubeletRequirement()

    def tolerates(self, taint: Object) -> bool | None:
        return any(each.tolerates(taint) for each in self.tolerations)


def request_of(pod: Object, must_run: bool = True) -> UsersPod:
    """Describe a pod, either as its manifest has it or as it runs."""
    spec = pod["spec"]
    roles = containers_by_role(spec)
    containers = tuple(_container(pod, role, each) for role, each in roles)
    # One with another operator, such as Gt, is left to the scheduler.
    plain = [each for each in spec.get("tolerations", []) if each.get("operator", "Equal") in ("Equal", "Exists")]
    tolerations = tuple(Toleration.model_construct(**each) for each in plain)
    return UsersPod(_qos(pod, [each for _, each in roles]), containers, must_run, tolerations, _pod_level(spec))


def _pod_level(spec: Object) -> dict[str, Decimal]:
    """Return the pod's own requests. Its limit stands in for one only if no container requests that resource."""
    own = spec.get("resources", {})
    theirs = {name for _, each in containers_by_role(spec) for name in requests_and_limits(each)[0]}
    limits = {name: it for name, it in own.get("limits", {}).items() if name not in theirs or "hugepages-" in name}
    return {name: quantity(amount) for name, amount in (limits | own.get("requests", {})).items()}


def _container(pod: Object, role: Role, container: Object) -> ContainerRequest:
    requests, limits = requests_and_limits(container)
    request, limit = millis(requests.get("cpu", 0)), millis(limits.get("cpu", 0))
    if "status" in pod and request == limit:
        request = limit = allocated_millicpus(pod, container)  # The kubelet may have refused a resize.
    others = {name: str(amount) for name, amount in requests.items() if name != "cpu" and quantity(amount)}
    return ContainerRequest(container["name"], Amount(f"{request}m to {limit}m of CPU"), role, others)


def _qos(pod: Object, containers: list[Object]) -> str:
    if known := pod.get("status", {}).get("qosClass"):
        return "best-effort" if known == "BestEffort" else str(known).lower()
    pairs = [
        (quantity(requests.get(name, 0)), quantity(limits.get(name, 0)))
        for requests, limits in map(requests_and_limits, containers)
        for name in ("cpu", "memory")
    ]
    if all(0 < request == limit for request, limit in pairs):
        return "guaranteed"
    return "burstable" if any(request or limit for request, limit in pairs) else "best-effort"
