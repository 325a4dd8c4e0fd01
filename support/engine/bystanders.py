"""Keeps a scenario from ending other people's pods that would not come back, or whose budget forbids it."""

from collections.abc import Sequence
from dataclasses import dataclass

from support.cluster.api import ApiError, Cluster
from support.cluster.pods import ROLE_LABEL, is_leaving, pod_title
from support.cluster.taints import tolerates
from support.engine.needs import Candidate, Consent
from support.errors import NotRun
from support.kube.kinds import DAEMON_SET, DISRUPTION_BUDGET, Object, labels_of, name_of
from support.kube.nodes import RECONFIGURED
from support.kube.selectors import selects
from support.node.api_node import ApiNode


def bystanders(node: ApiNode) -> list[Object]:
    """Return the pods that a disruption of the node would hit, without the run's own and any run's inspector."""
    return [pod for pod in node.other_pods() if not is_leaving(pod) and labels_of(pod).get(ROLE_LABEL) != "inspector"]


def require_dispensable(cluster: Cluster, pods: Sequence[Object], action: str) -> None:
    """Raise NotRun unless a controller would replace each of the pods, and their budgets allow all to go at once."""
    for pod in pods:
        if (policy := pod["spec"].get("restartPolicy", "Always")) != "Always":
            raise _refusal(f"pod {pod_title(pod)}, whose restartPolicy is {policy}", action)
        if not _controller_of(pod):
            raise _refusal(f"pod {pod_title(pod)}, which no controller would replace", action)
    for namespace in sorted({pod["metadata"]["namespace"] for pod in pods}):
        running = [it for it in pods if (it["metadata"]["namespace"], it["status"]["phase"]) == (namespace, "Running")]
        for budget in _budgets(cluster, namespace):
            covered = [pod for pod in running if selects(budget["spec"].get("selector"), labels_of(pod))]
            if len(covered) > (allowed := _allowed(budget)):
                budgeted = f"whose PodDisruptionBudget {name_of(budget)} lets {allowed} of {len(covered)} here go"
                raise _refusal(f"pod {pod_title(covered[0])}, {budgeted}", action)


def require_still_dispensable(node: ApiNode, action: str) -> None:
    """Check again just before the disruption, since a pod may have arrived during the scenario's earlier steps."""
    try:
        require_dispensable(node.cluster, bystanders(node), action)
    except NotRun as reason:
        raise NotRun(f"{node.name} {reason}") from None


@dataclass(frozen=True, eq=False)
class Eviction(Consent):
    """The need for a node that may get these taints."""

    taints: Sequence[Object]

    def check_node(self, candidate: Candidate) -> None:
        super().check_node(candidate)
        evicting = [taint for taint in self.taints if taint["effect"] == "NoExecute"]
        target = candidate.target
        pods = [pod for pod in bystanders(target) if not all(tolerates(pod, taint) for taint in evicting)]
        require_dispensable(target.cluster, pods, self.action)
        # On this refusal the planner tries the kubelet's own settings, under which the node takes new pods.
        if target.kubelet.changes if candidate.changes is None else candidate.changes:
            for pod in pods:
                if _controller_of(pod) == DAEMON_SET.name and not tolerates(pod, RECONFIGURED):
                    raise _refusal(f"pod {pod_title(pod)}, which could not return to a changed kubelet", self.action)


def _refusal(pod: str, action: str) -> NotRun:
    return NotRun(f"has {pod}, and the scenario {action}; drain it first")


def _controller_of(pod: Object) -> str | None:
    return next((each["kind"] for each in pod["metadata"].get("ownerReferences", []) if each.get("controller")), None)


def _budgets(cluster: Cluster, namespace: str) -> list[Object]:
    try:
        return list(cluster.each(DISRUPTION_BUDGET, namespace))
    except ApiError as error:
        if error.status != 403:
            raise
        raise NotRun(
            f"has pods in namespace {namespace}, where your credentials lack list poddisruptionbudgets.policy"
        ) from None


def _allowed(budget: Object) -> int:
    """Return how many pods may go. As for an eviction, a status that is behind the spec allows none."""
    status = budget.get("status", {})
    is_current = status.get("observedGeneration", 0) >= budget["metadata"]["generation"]
    return int(status.get("disruptionsAllowed", 0)) if is_current else 0
