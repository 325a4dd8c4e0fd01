"""Explains what a node would do with a pod that was rejected or is not scheduled."""

from collections.abc import Iterator

from support.cluster.pods import pod_title
from support.kube.kinds import Object, annotations_of, labels_of
from support.kube.nodes import ready_condition
from support.kubelet.model.applicant import Applicant, is_extended
from support.kubelet.model.limits import caveats
from support.kubelet.model.prediction import ADMITTED, UNKNOWN, Prediction, out_of_room, predict
from support.kubelet.model.remedies import Remedy, amounts_of, remedies
from support.kubelet.model.state import NodeState
from support.kubelet.model.verdicts import (
    MISALIGNED,
    NO_ALLOCATION,
    REJECTIONS,
    amount_text,
    quantity_text,
)
from support.kubelet.placement import Ask, Room, place
from support.node.containers import kubelet_uid
from support.node.target import TargetNode
from support.report.admission_view import Change, Explanation, NumaRoom
from support.report.text import some_names
from support.subjects.admission.barriers import barrier, limits, uncounted
from support.subjects.admission.figures import holdings, rooms
from support.subjects.admission.node_state import AskKubelet, Sources, read_sources, state_of
from support.workloads.placement import node_of
from support.workloads.stored_pod import as_stored

SETTINGS = ("CPU policy", "CPU policy options", "reserved CPUs", "topology policy", "memory policy")
MOST_PLACEMENTS = 5000
SYSTEM_PRIORITY = 2_000_000_000


def is_rejected(pod: Object) -> bool:
    status = pod["status"]
    return status.get("phase") == "Failed" and bool(node_of(pod)) and status.get("reason", "").startswith(REJECTIONS)


def is_unscheduled(pod: Object) -> bool:
    return pod["status"].get("phase") == "Pending" and not node_of(pod)


def barred(pod: Object, target: TargetNode) -> Explanation | None:
    """Return the explanation if the Node object alone gives it."""
    found = barrier(Applicant(as_stored(pod)), target.node, scheduled=not node_of(pod))
    return Explanation(node=target.name, reason=found.outcome, detail=found.why) if found else None


def explain(pod: Object, target: TargetNode, ask_kubelet: AskKubelet) -> Explanation:
    applicant = Applicant(as_stored(pod))
    sources = read_sources(target, ask_kubelet if any(map(is_extended, applicant.resources)) else None)
    state = state_of(sources, applicant.resources).without(kubelet_uid(pod))
    clash = next((why for most, why in limits([applicant], list(state.pods.values()), True) if not most), None)
    # The scheduler's sums come first for a pod that it holds back, and last for the kubelet.
    held_back = None if node_of(pod) else clash or out_of_room(state, applicant)
    by_kubelet = predict(state, applicant)
    prediction = held_back or (clash if clash and not by_kubelet.is_rejection else by_kubelet)
    figures = rooms(state, (name for name in applicant.requests if name in applicant.managed))
    found = Explanation(
        node=target.name,
        reason=prediction.outcome,
        detail=prediction.why,
        kubelet={name: value for name, value in state.settings.summary().items() if name in SETTINGS},
        numa_nodes=figures,
        changed_since=list(_changed_since(pod, sources, state, prediction)) if node_of(pod) else [],
        notes=[*caveats(state.settings), *(() if node_of(pod) else uncounted(pod))],
    )
    if prediction.is_rejection and not clash:
        movable = [uid for uid, other in state.pods.items() if _is_movable(other)]
        found.room = _room(state, applicant, figures) if prediction.outcome in (MISALIGNED, NO_ALLOCATION) else None
        found.in_the_way = holdings(state, applicant)
        found.changes = [_change(each, state, applicant) for each in remedies(state, applicant, movable)]
        if not found.changes:
            found.notes.append("no other amounts were found that are certain to admit it, and no pods to delete")
    return found


def _is_movable(pod: Object) -> bool:
    """Return whether a pod may be proposed for deletion: not a static pod, a DaemonSet's, or one of the system."""
    comes_back = "kubernetes.io/config.mirror" in annotations_of(pod) or "pod-template-generation" in labels_of(pod)
    is_vital = pod["metadata"]["namespace"] == "kube-system" or pod["spec"].get("priority", 0) >= SYSTEM_PRIORITY
    return not (comes_back or is_vital)


def _room(state: NodeState, applicant: Applicant, figures: list[NumaRoom]) -> dict[str, int] | None:
    """Return a placement that a search of every NUMA node finds. If there is one, the kubelet's order is the cause."""
    if not figures or len(figures) ** len(applicant.claims) > MOST_PLACEMENTS or out_of_room(state, applicant):
        return None
    free = {name: {each.number: each.free[name] for each in figures} for name in figures[0].free}
    if figures[0].free_cores is not None:
        free["cpu"] = {each.number: (each.free_cores or 0) * state.topology.threads for each in figures}
    asks = [
        Ask(each.name, {name: amount for name, amount in each.amounts.items() if name in free}, each.role)
        for each in applicant.claims
    ]
    together = state.settings.topology_scope == "pod" and state.settings.topology_policy != "none"
    return place(asks, Room(free), state.topology.numa_nodes, together)


def _change(remedy: Remedy, state: NodeState, applicant: Applicant) -> Change:
    if remedy.delete:
        titles = sorted(pod_title(state.pods[uid]) for uid in remedy.delete)
        return Change(text=f"move {some_names(titles)} off the node", delete=titles)
    asked, change = amounts_of(applicant), Change(text="")
    for (container, resource), amount in remedy.amounts.items():
        change.resources.setdefault(container, {})[resource] = quantity_text(resource, amount)
    change.text = "give " + ", and ".join(
        f"container {name} {amount_text(resource, amount)} instead of {quantity_text(resource, asked[name, resource])}"
        for (name, resource), amount in remedy.amounts.items()
    )
    return change


def _arrival(pod: Object) -> str:
    return str(pod["status"].get("startTime") or pod["metadata"].get("creationTimestamp", ""))


def _changed_since(pod: Object, sources: Sources, state: NodeState, prediction: Prediction) -> Iterator[str]:
    """A pod that has been deleted since leaves no trace, and shows only in another outcome."""
    then, reason = _arrival(pod), pod["status"]["reason"]
    if prediction.outcome == ADMITTED:
        yield (
            f"nothing stands in the way now. Unless the cause of {reason} was one that the model lacks, "
            "such as a restart of the kubelet or an error of a device plugin, a pod has gone or a setting has changed"
        )
    elif prediction.outcome not in (UNKNOWN, reason):
        yield f"the kubelet gave the reason {reason} then"
    if later := sorted(pod_title(each) for each in state.pods.values() if then and _arrival(each) > then):
        yield f"arrived after the rejection: {some_names(later)}"
    if (ready := ready_condition(sources.node)) and ready.get("lastTransitionTime", "") > then > "":
        yield f"the node became Ready anew at {ready['lastTransitionTime']}"
