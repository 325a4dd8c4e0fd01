"""Pods with resources of their own, beside or in place of their containers'."""

from support.cluster.pods import require_admission
from support.cpu.amounts import Amount
from support.engine.needs import Condition, Need
from support.errors import NotRun
from support.workloads.containers import Workloads
from support.workloads.feature_gates import FeatureGate
from support.workloads.request import PodRequest

MANAGERS = "PodLevelResourceManagers"
POD_LEVEL: Need = FeatureGate("PodLevelResources", True)
NO_POD_LEVEL_MANAGERS = Condition(
    f"has the feature gate {MANAGERS} on",
    lambda candidate: not candidate.target.kubelet.gates.get(MANAGERS, (False,))[0],
    inherent=True,
)


def run_with(workloads: Workloads, request: PodRequest, cpu: Amount | None = None, memory: int = 0) -> None:
    """Run a pod with these pod-level requests and limits. Without `cpu`, its `resources` are empty."""
    # A LimitRange's defaults for the container could exceed the pod's amounts, and make the pod invalid.
    require_admission(workloads.workspace, workloads.manifest(request))
    amounts = {"cpu": f"{cpu.on(workloads.capacity).limit}m", "memory": str(memory)} if cpu else {}
    pod = workloads.submit(request, resources={"requests": amounts, "limits": amounts} if amounts else {}).pod
    if "resources" not in pod["spec"]:
        raise NotRun("the API server drops pod-level resources; that takes its feature gate PodLevelResources")
