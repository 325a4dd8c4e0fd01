"""A pod that a scenario's steps can refer to, and its containers."""

from dataclasses import dataclass

from support.cluster.pods import pod_title
from support.errors import SuiteError
from support.kube.kinds import Object
from support.node.containers import container_name
from support.workloads.request import ContainerRequest, PodRequest


@dataclass
class Workload:
    """A pod that a step has created or picked, with the request that describes it."""

    request: PodRequest
    pod: Object
    ours: bool = True  # Otherwise it ran before the scenario, which must only look at it.

    def require_ours(self) -> None:
        if not self.ours:
            raise SuiteError(f"pod {pod_title(self.pod)} already ran, so a scenario may only look at it")


@dataclass(frozen=True)
class Container:
    """One container of a workload."""

    workload: Workload
    request: ContainerRequest

    @property
    def name(self) -> str:
        return container_name(self.workload.pod, self.request.name, self.workload.ours)


def containers_in(workloads: list[Workload]) -> list[Container]:
    return [Container(each, request) for each in workloads for request in each.request.containers]
