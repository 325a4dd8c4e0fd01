"""What the kubelet and a runtime write to the cgroups of a container, of a pod and of the levels above."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from support.kube.kinds import Object
from support.kube.requests import containers_by_role, effective_request
from support.kubelet.settings import KubeletSettings
from support.quantities import millis, quantity

UNLIMITED = 2**61  # The kubelet and cgroup v1 each write "no limit" as a number above this.
_PAGE = 64 * 1024  # The largest by which the kernel rounds a limit down.
_MOST_SHARES = 262144


@dataclass(frozen=True)
class Promise:
    """What one file of a cgroup must hold."""

    value: str  # What to write to it.
    source: str  # Reads on with "makes it" and the value.
    accepts: Callable[[str], bool]


Promises = dict[str, Promise]  # By file, under its names in both cgroup v1 and v2.
Amounts = Mapping[str, str | int]
ANY = Promise("", "", lambda text: True)


def exactly(source: str, *values: str) -> Promise:
    return Promise(values[0], source, values.__contains__)


def amount_in(text: str) -> float:
    """Return the number that a limit starts with, or infinity for none."""
    word = text.partition(" ")[0]
    return int(word) if word.isdecimal() and int(word) < UNLIMITED else math.inf


def between(source: str, value: float, least: float, most: float) -> Promise:
    return Promise("max" if value == math.inf else str(value), source, lambda text: least <= amount_in(text) <= most)


def _any_of(first: Promise, *others: Promise) -> Promise:
    return Promise(first.value, first.source, lambda text: any(each.accepts(text) for each in (first, *others)))


def _v1_too(name: str, old_name: str, promise: Promise) -> Promises:
    return {name: promise, old_name: Promise(promise.value.replace("max", "-1"), promise.source, promise.accepts)}


def _shares(millicpus: int) -> int:
    return min(max(millicpus * 1024 // 1000, 2), _MOST_SHARES)


def _weights(shares: int) -> tuple[int, int]:
    """Return the weight by the linear formula, and by the one that runc has from 1.3.2 on and crun from 1.23."""
    power = math.log2(shares)
    return 1 + (shares - 2) * 9999 // (_MOST_SHARES - 2), math.ceil(
        round(10 ** ((power + 125) * power / 612 - 7 / 34), 6)
    )


@cache
def weight(source: str, least: int, most: int | None = None) -> Promises:
    """Return the promise of a weight for so many millicpus, or for up to `most`."""
    low, high = _shares(least), _shares(max(most or 0, least))
    ranges = (between(source, a, a, b) for a, b in zip(_weights(low), _weights(high), strict=True))
    return {"cpu.weight": _any_of(*ranges), "cpu.shares": between(source, low, low, high)}


@cache
def quota(source: str, period: int, *millicpus: int) -> Promises:
    """Return the promise of the quota for one of these limits, of which 0 is none."""
    runtimes = [max(each * period // 1000, 1000) if each else math.inf for each in millicpus]
    # systemd counts in whole percent of a CPU, and rounds up.
    amount = _any_of(*(between(source, each, each, each + period // 100) for each in runtimes))

    def accepts(text: str) -> bool:
        return amount.accepts(text) and (text.startswith("max") or text.endswith(f" {period}"))

    old = Promise(amount.value.replace("max", "-1"), source, amount.accepts)
    return {"cpu.max": Promise(f"{amount.value} {period}", source, accepts), "cpu.cfs_quota_us": old}


@cache
def memory(source: str, *limits: int) -> Promises:
    """Return the promise of one of these limits, of which 0 is none."""
    amounts = (each or math.inf for each in limits)
    promise = _any_of(*(between(source, each, each - _PAGE, each) for each in amounts))
    return _v1_too("memory.max", "memory.limit_in_bytes", promise)


def huge_size(resource: str) -> str:
    """Return the hugetlb controller's name for a resource such as hugepages-2Mi."""
    return f"hugetlb.{resource.removeprefix('hugepages-').replace('i', 'B')}"


def huge_pages(source: str, resource: str, least: float, or_more: bool = False, or_none: bool = False) -> Promises:
    exact, unlimited = between(source, least, least, math.inf if or_more else least), between("", 0, math.inf, math.inf)
    lenient, name = _any_of(exact, unlimited), huge_size(resource)
    limit = _v1_too(f"{name}.max", f"{name}.limit_in_bytes", lenient if or_none else exact)
    return limit | _v1_too(f"{name}.rsvd.max", f"{name}.rsvd.limit_in_bytes", lenient)


def _said(side: str, resource: str, amounts: Amounts) -> str:
    name = {"cpu": "CPU"}.get(resource, resource)
    return f"its {name} {side} of {amounts[resource]}" if resource in amounts else f"having no {name} {side}"


def _protection(settings: KubeletSettings) -> Promises:
    """Return no promise of what the kubelet may set from memory requests, if it does."""
    gate = settings.gate("MemoryQoS")
    on = gate or (gate is None and settings.minor >= 37)
    return dict.fromkeys(("memory.min", "memory.low", "memory.high"), ANY) if on else {}


def of_container(
    settings: KubeletSettings, resources: Object, of_pod: Object, pinned: bool, sizes: Mapping[str, bool]
) -> Promises:
    """Return the promises to a container. `sizes` says of each size of huge page whether the runtime limits it."""
    requests, limits = resources.get("requests", {}), {**of_pod.get("limits", {}), **resources.get("limits", {})}
    cpu = millis(limits.get("cpu", 0)) if settings.enforces_quotas else 0
    # AUDIT-02 has the pinned container with a quota from before an upgrade. Without one it takes nobody's time.
    quotas = (cpu,) if not pinned else (0, cpu) if settings.exempts_pinned_from_quota else (cpu, 0)
    why = "being pinned" if pinned and not quotas[0] else _said("limit", "cpu", limits)
    found = _protection(settings) | quota(why, settings.quota_period, *quotas)
    asked = millis(requests.get("cpu", 0))
    found |= weight(_said("request", "cpu", requests), asked, 0 if asked else millis(limits.get("cpu", 0)))
    found |= memory(_said("limit", "memory", limits), int(quantity(limits.get("memory", 0))))
    for each, is_limited in sizes.items():
        found |= huge_pages(
            _said("limit", each, limits), each, int(quantity(limits.get(each, 0))), or_none=not is_limited
        )
    single = settings.config.get("singleProcessOOMKill")
    found["memory.oom.group"] = exactly("the kubelet's singleProcessOOMKill", "0" if single else "1")
    swaps = (settings.config.get("memorySwap") or {}).get("swapBehavior") not in (None, "", "NoSwap")
    on_swap = settings.minor >= 30 and settings.gate("NodeSwap") is not False
    found["memory.swap.max"] = exactly("the kubelet's swapBehavior", "0") if on_swap and not swaps else ANY
    return found


def of_sandbox() -> Promises:
    return weight("being a sandbox", 0) | {"memory.swap.max": exactly("being a sandbox", "max", "0")}


def pod_amount(spec: Object, side: str, resource: str) -> int:
    """Return a pod's request or limit in millicpus or bytes, with its overhead. 0 if it has no such limit."""
    scale = 1000 if resource == "cpu" else 1

    def of(holder: Object) -> int:
        return math.ceil(quantity(holder.get("resources", {}).get(side, {}).get(resource, 0)) * scale)

    amounts = [(role, of(each)) for role, each in containers_by_role(spec)]
    is_open = side == "limits" and resource in ("cpu", "memory") and not all(amount for _, amount in amounts)
    total = of(spec) or (0 if is_open else int(effective_request(amounts)))
    overhead = math.ceil(quantity(spec.get("overhead", {}).get(resource, 0)) * scale)
    return total + overhead if total or side == "requests" else 0


def of_pod(settings: KubeletSettings, spec: Object, qos: str, pinned: bool, sizes: Iterable[str]) -> Promises:
    """Return the promises to a pod, whose spec has the resources that the kubelet has accepted."""
    is_limited = qos != "BestEffort"  # With empty pod-level resources it is that, whatever its containers ask.
    request = pod_amount(spec, "requests", "cpu") if is_limited else 0
    cpu = pod_amount(spec, "limits", "cpu") if is_limited and settings.enforces_quotas else 0
    quotas = (cpu,) if not pinned else (0, cpu) if settings.exempts_pinned_from_quota else (cpu, 0)
    found = _protection(settings) | weight(f"its CPU request of {request}m", request)
    found |= quota("what its containers are limited to", settings.quota_period, *quotas)
    found |= memory("what its containers are limited to", pod_amount(spec, "limits", "memory") if is_limited else 0)
    for each in sizes:
        found |= huge_pages(f"its request of {each}", each, pod_amount(spec, "requests", each))
    pids = settings.config.get("podPidsLimit", -1)
    return found | {"pids.max": exactly("the kubelet's podPidsLimit", str(pids) if pids > 0 else "max")}


def of_qos_class(settings: KubeletSettings, node: Object, requested: int | None) -> Promises:
    """Return the promises to all burstable pods, which request so many millicpus, or else to the best-effort ones.

    The kubelet lowers the weight only within a minute after a pod has gone.
    """
    found = _protection(settings)
    if settings.config.get("qosReserved"):
        found |= {"memory.max": ANY, "memory.limit_in_bytes": ANY}
    if requested is None:
        return found | weight("being best-effort", 0)
    most = millis(node["status"]["allocatable"]["cpu"])
    return found | weight(f"its pods' CPU request of {requested}m", requested, most)


def of_all_pods(settings: KubeletSettings, node: Object, pids: int) -> Promises:
    """Return the promises to all pods together, on a node that has room for so many processes."""
    capacity, allocatable = node["status"]["capacity"], node["status"]["allocatable"]
    enforced = "pods" in settings.config.get("enforceNodeAllocatable", ["pods"])
    cpu = millis((allocatable if enforced else capacity)["cpu"])
    limit = int(quantity(capacity["memory"]) - (settings.held_back("memory") if enforced else 0))
    found = _protection(settings) | weight(f"the node's allocatable CPU of {cpu}m", cpu)
    found |= memory("the node's memory less what is reserved", limit)
    for each in (name for name in allocatable if name.startswith("hugepages-")):
        found |= huge_pages(f"the node's allocatable {each}", each, int(quantity(allocatable[each])), or_more=True)
    # The kernel's limit may have been raised since the kubelet started, from its default of at least 32768.
    held_back = int(settings.held_back("pid"))
    room = between("the node's room for processes", pids - held_back, min(pids, 32768) - held_back, math.inf)
    return found | {"pids.max": room}


def above_all_pods(node: Object) -> Promises:
    """Return the promises of a cgroup above all pods', which is the host's to set as long as they fit in it."""
    allocatable = int(quantity(node["status"]["allocatable"]["memory"]))
    room = between("the node's allocatable memory", math.inf, allocatable, math.inf)
    free = ("cpu.weight", "cpu.shares", "io.weight", "memory.min", "memory.low", "pids.max")
    return dict.fromkeys(free, ANY) | _v1_too("memory.max", "memory.limit_in_bytes", room)
