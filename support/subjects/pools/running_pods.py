"""The pods that already run with some labels, which a scenario may look at and never touch."""

from dataclasses import dataclass

from support.cluster.leases import RUN_LABEL
from support.cluster.pods import has_ended, is_leaving, pod_title
from support.engine.needs import Audit, EachGivenNode, Need
from support.engine.run import Run
from support.engine.world import World
from support.errors import BadInput, DoesNotApply, NotRun
from support.kube.kinds import POD, Object
from support.kube.selectors import label_selector
from support.node.target import TargetNode
from support.workloads.containers import Workload, Workloads
from support.workloads.placement import node_of
from support.workloads.users_pod import request_of

# The pods that await a node, by the need and the whole run's id. A worker lists them once, and not for each node.
_UNPLACED: dict[tuple[Need, str], list[str]] = {}


@dataclass(frozen=True)
class RunningPods(Audit):
    """The need for a node on which somebody else's pod has these labels. It does not apply to the other nodes."""

    selector: str
    namespace: str

    def __str__(self) -> str:
        return f"with {self.selector} in {self.namespace}"

    def pods(self, run: Run, node: str | None = None) -> list[Object]:
        fields = f"spec.nodeName={node}" if node is not None else None
        found = run.cluster.each(POD, self.namespace, labels=f"{self.selector},!{RUN_LABEL}", fields=fields)
        return [pod for pod in found if not (has_ended(pod) or is_leaving(pod))]

    def check_cluster(self, run: Run) -> None:
        """Raise NotRun if no given node has such a pod, so that a slip in the selector cannot excuse every node."""
        if run.is_part:
            return  # The verdict of the whole run fails a scenario that has applied to no node.
        if len(run.targets) == 1 and self.pods(run, run.targets[0].name):
            return
        nodes = {node_of(pod) for pod in self.pods(run)}
        if nodes.isdisjoint(target.name for target in run.targets):
            raise NotRun(f"no pod {self} runs on {'a given node' if nodes else 'the cluster'}")

    def check_applies(self, run: Run, target: TargetNode) -> None:
        if not self.pods(run, target.name):
            raise DoesNotApply(f"runs no pod {self}")

    def provide(self, world: World) -> None:
        key = self, world.workspace.id.partition("-")[0]
        if not (world.run.is_part and key in _UNPLACED):
            _UNPLACED[key] = [pod_title(pod) for pod in self.pods(world.run, node="")]
        for title in _UNPLACED[key]:
            world.leave_out(f"pod {title} is on no node")

    def pick(self, world: World) -> None:
        """Let the following steps refer to the pods on the scenario's node, and assert that they run."""
        if not (pods := self.pods(world.run, world.target.name)):
            raise NotRun(f"the pods {self} have left {world.target.name}")
        for pod in pods:
            Workloads.of(world).add(Workload(request_of(pod), pod, ours=False))


def needs_of_running_pods(selector: str, namespace: str) -> list[Need]:
    try:
        label_selector(selector)
    except ValueError as error:
        raise BadInput(f"{selector!r}: {error}") from None
    return [EachGivenNode(), RunningPods(selector, namespace)]
