"""A pod's effective resource requests."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Literal

from support.kube.kinds import Object, statuses_of
from support.quantities import quantity

Role = Literal["app", "init", "sidecar"]


def containers_by_role(spec: Object) -> list[tuple[Role, Object]]:
    """Return a pod's containers with their roles, in the order of their start."""
    early: list[tuple[Role, Object]] = [
        ("sidecar" if each.get("restartPolicy") == "Always" else "init", each)
        for each in spec.get("initContainers", [])
    ]
    return [*early, *(("app", each) for each in spec["containers"])]


def requests_and_limits(container: Object) -> tuple[Object, Object]:
    """Return them as the API server stores them: a limit without a request is the request too."""
    requests, limits = ((container.get("resources") or {}).get(side) or {} for side in ("requests", "limits"))
    return limits | requests, limits


def effective_request(amounts: Iterable[tuple[str, Decimal | int]]) -> Decimal:
    """Return the most that a pod's containers hold at one time, given each one's role and amount.

    An init container runs beside the sidecars that stand before it, and has ended when the next container starts.
    """
    held = peak = Decimal(0)
    for role, amount in sorted(amounts, key=lambda each: each[0] == "app"):
        peak = max(peak, held + amount)
        if role != "init":
            held += amount
    return peak


def requested(pod: Object, resource: str) -> Decimal:
    """Return how much of a resource the scheduler and the kubelet count for a pod.

    That covers containers, init containers, sidecars and overhead. During a resize it is the larger of the old and the
    new amount, or the old one if the new was refused.
    """
    spec, status, statuses = pod["spec"], pod.get("status", {}), statuses_of(pod)
    refused = any(
        (each["type"], each.get("reason")) == ("PodResizePending", "Infeasible")
        for each in status.get("conditions", [])
    )

    def of(holder: Object) -> Decimal:
        requests: Mapping[str, str] = holder.get("resources", {}).get("requests", {})
        return quantity(requests.get(resource, 0))

    def counted(container: Object) -> Decimal:
        found = statuses.get(container.get("name", ""), {})
        allocated = max(of(found), quantity(found.get("allocatedResources", {}).get(resource, 0)))
        return allocated if refused and allocated else max(allocated, of(container))

    containers = effective_request((role, counted(each)) for role, each in containers_by_role(spec))
    return (of(spec) or containers) + quantity(spec.get("overhead", {}).get(resource, 0))
