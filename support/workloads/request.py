"""The pod that a step asks for, and what it needs of a node."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import ClassVar, Literal, Self

from support.cluster.pods import IDLE, container
from support.cpu.amounts import Amount, Millicpus
from support.cpu.capacity import CpuCapacity
from support.cpu.cpulist import counted
from support.engine.needs import BUNDLED, CONSENT, Candidate, Need, Passive
from support.errors import NotRun
from support.kube.kinds import Object
from support.kube.requests import effective_request
from support.kubelet.admission import allocatable, left_by
from support.kubelet.model.alignment import lack_of_numa_nodes
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import REJECTING, WHOLE_CORES, KubeletSettings
from support.node.target import TargetNode
from support.quantities import quantity
from support.report.text import size
from support.workloads.demands import Demand
from support.workloads.supplies import page_size

CONTAINER_NAME = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
MEMORY = 100 * 2**20

# An init container exits before it can be inspected, so it writes its allowed CPUs to its termination message.
TELL_CPUS = ["sh", "-c", "grep Cpus_allowed_list /proc/self/status > /dev/termination-log"]


@dataclass(frozen=True)
class ContainerRequest:
    """One container that a step asks for."""

    name: str
    amount: Amount | None = None
    role: Literal["app", "init", "sidecar", "ephemeral"] = "app"
    # Resources other than CPU. Each amount is both the request and the limit.
    resources: Mapping[str, str] = field(default_factory=dict, hash=False)
    demands: tuple[Demand, ...] = ()  # `on` turns them into resources.

    def on(self, candidate: Candidate) -> Self:
        worked_out = {name: amount for each in self.demands for name, amount in each.on(candidate).items()}
        return replace(self, resources={**self.resources, **worked_out})

    @property
    def huge_pages(self) -> dict[str, int]:
        """The bytes of each of its huge page resources. Each has a volume of that name, mounted at the root."""
        return {name: int(quantity(it)) for name, it in sorted(self.resources.items()) if name.startswith("hugepages-")}

    @property
    def devices(self) -> dict[str, int]:
        """The count of each of its extended resources."""
        return {name: int(quantity(it)) for name, it in self.resources.items() if "/" in name}

    @property
    def memory(self) -> int:
        """The memory limit, in bytes."""
        return int(quantity(self.resources.get("memory", MEMORY)))

    def millicpus(self, capacity: CpuCapacity) -> Millicpus:
        return self.amount.on(capacity) if self.amount else Millicpus(0, 0)

    def amount_of(self, resource: str, capacity: CpuCapacity) -> Decimal:
        if resource == "cpu":
            return Decimal(self.millicpus(capacity).request) / 1000
        return quantity(self.resources.get(resource, 0))

    def manifest(self, image: str, qos: str, capacity: CpuCapacity) -> Object:
        fields: Object = {"restartPolicy": "Always"} if self.role == "sidecar" else {}
        if self.amount:
            cpu = self.millicpus(capacity)
            fields["resources"] = {
                "requests": {"cpu": f"{cpu.request}m", "memory": str(self.memory // (1 if qos == "guaranteed" else 2))},
                "limits": {"cpu": f"{cpu.limit}m", "memory": str(self.memory)},
            }
        for side in ("requests", "limits"):
            for name in self.resources.keys() - ({"memory"} if self.amount else set()):
                fields.setdefault("resources", {}).setdefault(side, {})[name] = self.resources[name]
        if self.huge_pages:
            fields["volumeMounts"] = [{"name": name.lower(), "mountPath": f"/{name}"} for name in self.huge_pages]
        return container(self.name, image, TELL_CPUS if self.role == "init" else IDLE, **fields)


@dataclass(frozen=True)
class PodRequest(Need):
    """A pod that a step asks for. It is also the need for a node with the capacity to run that pod."""

    qos: str  # guaranteed, burstable or best-effort
    containers: tuple[ContainerRequest, ...]
    must_run: bool = True
    is_users: ClassVar[bool] = False  # It describes a pod of the user's, and not one that a step makes up.

    @classmethod
    def of(cls, qos: str, amount: Amount | None, must_run: bool = True) -> "PodRequest":
        return cls(qos, (ContainerRequest("app", amount),), must_run)

    @property
    def demands(self) -> list[Demand]:
        return [demand for each in self.containers for demand in each.demands]

    def on(self, candidate: Candidate) -> Self:
        """Return the request with each demand worked out for the node. Raises NotRun if one cannot be."""
        return replace(self, containers=tuple(each.on(candidate) for each in self.containers))

    def volumes(self) -> list[Object]:
        names = sorted({name for each in self.containers for name in each.huge_pages})
        return [
            {"name": name.lower(), "emptyDir": {"medium": name.replace("hugepages", "HugePages")}} for name in names
        ]

    def pins(self, capacity: CpuCapacity) -> list[int]:
        """Return how many CPUs the static policy pins for each of the pod's pinned containers.

        Later containers reuse an init container's CPUs, so an init container counts only for any excess.
        """
        counts = [(each.role, each.millicpus(capacity).whole_cpus) for each in self.containers]
        lasting = [count for role, count in counts if count and role != "init"]
        beyond = int(effective_request(counts)) - sum(lasting)
        return (lasting + [beyond] * (beyond > 0)) if self.qos == "guaranteed" else []

    def tolerates(self, taint: Object) -> bool | None:
        return False

    @property
    def resource_names(self) -> set[str]:
        """The resources other than CPU that the pod asks for."""
        return {name for each in self.containers for name in each.resources}

    def amount_of(self, resource: str, capacity: CpuCapacity) -> Decimal:
        """Return how much of a resource the pod takes of its node."""
        return effective_request((each.role, each.amount_of(resource, capacity)) for each in self.containers)

    def requirement(self, target: TargetNode) -> KubeletRequirement:
        """Require full-pcpus-only to be off if the kubelet has or had it on, and this pod would split a core."""
        if WHOLE_CORES not in target.kubelet.original_settings.options | target.kubelet.settings.options:
            return KubeletRequirement()
        capacity = CpuCapacity(target.topology, frozenset(), whole_cores_only=True)
        counts = (each.millicpus(capacity).whole_cpus for each in self.containers if self.qos == "guaranteed")
        splits_a_core = any(count % target.topology.threads for count in counts)
        return KubeletRequirement(options={WHOLE_CORES: False} if splits_a_core else {})

    def check_harmless(self, settings: KubeletSettings, needs: Sequence[Need]) -> None:
        for demand in (each for each in self.demands if each.is_bulk):
            raise NotRun(f'{CONSENT}, and the scenario asks for {demand.what}: "{demand.text}"')
        guaranteed = (need for need in needs if isinstance(need, PodRequest) and need.qos == "guaranteed")
        amounts = [each.amount for pod in guaranteed for each in pod.containers if each.amount and each.amount.bulk]
        if settings.policy == "static" and sum(amount.bulk for amount in amounts) >= 1:
            raise NotRun(f"{CONSENT}, and the scenario asks for {' and '.join(amount.text for amount in amounts)}")

    def check_node(self, candidate: Candidate) -> None:
        """Raise NotRun unless the node has the capacity for all of the scenario's pods.

        The scenario's first request does this check for all of them.
        """
        pods = candidate.all(PodRequest)
        if self is pods[0]:
            if candidate.settings.policy == "static":
                _require_cpus_to_pin(candidate, pods)
            _require_allocatable(candidate, [pod for pod in pods if pod.must_run])
            sized = [pod.on(candidate) for pod in pods]
            modest = [pod for pod in sized if pod.must_run and not any(each.is_bulk for each in pod.demands)]
            _require_other_resources(candidate, modest)
            if not (candidate.target.disposable or BUNDLED in candidate.needs):  # Ours ask for a few, or for consent.
                _require_half_left(candidate, sized)


def _require_cpus_to_pin(candidate: Candidate, pods: list[PodRequest]) -> None:
    capacity, settings = candidate.capacity, candidate.settings
    running = [pod for pod in pods if pod.must_run]
    pins = [count for pod in running for count in pod.pins(capacity)]
    if sum(pins) > len(capacity.pinnable):
        raise NotRun(f"has {counted(len(capacity.pinnable))} free to pin, and the scenario pins {sum(pins)}")
    at_most = sum(count for pod in pods for count in pod.pins(capacity))
    if not candidate.target.disposable and at_most > len(capacity.free) // 2:
        raise NotRun(f"{CONSENT}, and the scenario pins {at_most} of its {len(capacity.free)} free CPUs: over half")
    if settings.topology_policy in REJECTING:
        scope = settings.topology_scope
        units = [sum(each) for pod in running if (each := pod.pins(capacity))] if scope == "pod" else pins
        if lack := lack_of_numa_nodes(capacity, settings, units):
            raise NotRun(lack)


def _require_allocatable(candidate: Candidate, pods: list[PodRequest]) -> None:
    capacity = candidate.capacity
    wanted = int(sum(pod.amount_of("cpu", capacity) for pod in pods) * 1000)
    if capacity.unrequested is not None and wanted > capacity.unrequested:
        raise NotRun(
            f"has {capacity.unrequested}m of CPU that no pod has requested, and the scenario requests {wanted}m"
        )


def _require_other_resources(candidate: Candidate, pods: list[PodRequest]) -> None:
    for name, wanted, free in _wanted_and_free(candidate, pods):
        if wanted > free:
            has = f"{_shown(name, free)} of {name} that no pod has requested"
            has = has if allocatable(candidate.target.node).get(name) else f"no {name}"
            raise NotRun(f"has {has}, and the scenario requests {_shown(name, wanted)}")


def _require_half_left(candidate: Candidate, pods: list[PodRequest]) -> None:
    """Raise NotRun if the pods request over half of what is free of anything. Half a device or page counts as one."""
    for name, wanted, free in _wanted_and_free(candidate, pods, "cpu"):
        unit = page_size(name) if name.startswith("hugepages-") else 1
        if wanted > math.ceil(free / 2 / unit) * unit:
            share = f"{_shown(name, wanted)} of the {_shown(name, free)} of {name} that no pod has requested"
            raise NotRun(f"{CONSENT}, and the scenario requests {share}: over half")


def _wanted_and_free(
    candidate: Candidate, pods: list[PodRequest], *more: str
) -> Iterator[tuple[str, Decimal, Decimal]]:
    """Yield each resource of the pods, with how much they request and how much other people's requests leave."""
    resources = sorted({*more, *(name for pod in pods for name in pod.resource_names)})
    offered = allocatable(candidate.target.node)
    others = candidate.target.other_pods() if resources else []
    for name, left in left_by(others, {name: offered.get(name, Decimal()) for name in resources}).items():
        yield name, sum((pod.amount_of(name, candidate.capacity) for pod in pods), Decimal()), max(left, Decimal())


def _shown(resource: str, amount: Decimal) -> str:
    return f"{float(amount):g}" if resource == "cpu" or "/" in resource else size(int(amount))


RUNS_ONCE = Need()  # The scenario's containers are not started again when they exit.
COMPARES_WITH_BEFORE = Need()  # A snapshot is taken as each pod starts, for later steps to compare with.


class UntouchedCores(Passive):
    """The need for enough entirely free cores. Only then does the kubelet promise not to split a core."""

    def check_node(self, candidate: Candidate) -> None:
        pods = [pod for pod in candidate.all(PodRequest) if pod.must_run and not pod.is_users]
        pins = [count for pod in pods for count in pod.pins(candidate.capacity)]
        if pins and (lack := candidate.capacity.lacks_cores_for(pins)):
            raise NotRun(lack)
