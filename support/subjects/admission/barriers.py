"""What limits a workload on a node apart from its resources: labels, taints, host ports and the like."""

from collections.abc import Iterator, Sequence

from support.cluster.pods import pod_title
from support.kube.host_ports import host_ports
from support.kube.kinds import Object, labels_of, name_of
from support.kube.nodes import taint_text, taints_of, versions_of
from support.kube.selectors import selects, unmet
from support.kube.versions import parse_version
from support.kubelet.admission import allocatable
from support.kubelet.model.applicant import Applicant, is_extended
from support.kubelet.model.limits import LAST_COMPARED
from support.kubelet.model.prediction import UNKNOWN, Prediction
from support.kubelet.model.verdicts import OUT_OF
from support.workloads.users_pod import request_of

Limit = tuple[int, Prediction]  # The most copies, and what the next one meets.
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def barrier(applicant: Applicant, node: Object, scheduled: bool = True) -> Prediction | None:
    """Return why the pod would not come to the node at all. The Node object alone tells that.

    Unless `scheduled`, the pod is on the node already, and only the kubelet's own objections count.
    """
    spec = applicant.pod["spec"]
    for requirement in unmet(applicant.pod, node):
        return Prediction("NodeAffinity", f"the pod {requirement}")
    if not scheduled:
        return None
    if (spec.get("nodeName") or name_of(node)) != name_of(node):
        return Prediction("NodeName", f"the pod is bound to {spec['nodeName']}")
    for taint in taints_of(node):
        if taint["effect"] != "PreferNoSchedule" and not request_of({"spec": spec}).tolerates(taint):
            return Prediction("TaintToleration", f"the pod does not tolerate {taint_text(taint)}")
    offered = allocatable(node)
    for name in (name for name in applicant.requests if name != "ephemeral-storage" and not offered.get(name)):
        if is_extended(name) and name not in offered and parse_version(versions_of(node)["kubelet"])[1] > LAST_COMPARED:
            return Prediction(UNKNOWN, f"the node offers no {name}, though a DRA driver may")
        return Prediction(OUT_OF + name, f"the node offers no {name}")
    return None


def limits(pods: Sequence[Applicant], others: Sequence[Object], knows_ports: bool) -> Iterator[Limit]:
    """Yield the limits that copies put on each other, and that other pods' host ports put on them."""
    taken = [(port, f"pod {pod_title(pod)}") for pod in others for port in host_ports(pod["spec"])]
    for pod in (each.pod for each in pods):
        for port in host_ports(pod["spec"]):
            for holder in (title for other, title in taken if port.conflicts_with(other)):
                yield 0, Prediction("NodePorts", f"{holder} has the host port {port}")
            if not knows_ports:
                yield 0, Prediction(UNKNOWN, f"the bundle may not show whether a pod has the host port {port}")
            yield 1, Prediction("NodePorts", f"the first copy has the host port {port}")
        taken += [(port, "another pod of the workload") for port in host_ports(pod["spec"])]
        if any(selects(term.get("labelSelector"), labels_of(pod)) for term in _terms(pod, "podAntiAffinity")):
            yield 1, Prediction("InterPodAffinity", "the pod's anti-affinity keeps its copies apart")


def uncounted(pod: Object) -> Iterator[str]:
    """Name the pod's rules that only the scheduler can apply, since they depend on other nodes or on volumes."""
    spec = pod["spec"]
    rules = {
        "affinity to other pods": _terms(pod, "podAffinity") or _terms(pod, "podAntiAffinity"),
        "topology spread constraints": spec.get("topologySpreadConstraints"),
        "volume claims": any(
            "persistentVolumeClaim" in each or "ephemeral" in each for each in spec.get("volumes", [])
        ),
    }
    if names := [name for name, has in rules.items() if has]:
        yield f"not counted, and left to the scheduler: the pod's {' and '.join(names)}"


def _terms(pod: Object, kind: str) -> list[Object]:
    return list(((pod["spec"].get("affinity") or {}).get(kind) or {}).get(REQUIRED) or [])
