"""How many copies of a workload a kubelet would admit, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from support.kubelet.model.applicant import Applicant
from support.kubelet.model.prediction import ADMITTED, UNKNOWN, Prediction, out_of_room, predict
from support.kubelet.model.state import NodeState

MOST_COPIES = 5000
TIMING = "whether a copy's init containers have ended when the next arrives"


@dataclass(frozen=True)
class Copies:
    """The copies that are certain, what the next would meet, and the state in which they leave the node."""

    count: int
    next: Prediction
    stopped: Applicant  # The pod of the next copy that `next` is about.
    state: NodeState
    is_sent: bool = False  # Whether the scheduler sees room for that pod.


def copies_of(pods: Sequence[Applicant], state: NodeState, most: tuple[int, Prediction] | None = None) -> Copies:
    """Count copies, each of which is one of every pod. `most` is a limit from elsewhere, with its reason."""
    frees_memory = state.memory and any(each.role == "init" and each.memory for pod in pods for each in pod.claims)
    # By whether each pod has started before the next arrives.
    ways = {False: [state.by_chance(TIMING)], True: [state.by_chance(TIMING)]} if frees_memory else {False: [state]}
    for number in range(MOST_COPIES):
        before = ways[False][0]
        if most and number == most[0]:
            return Copies(number, most[1], pods[0], before)
        for place, pod in enumerate(pods):
            uid = f"copy {number}, pod {place}"
            predictions = {started: predict(states, pod, uid) for started, states in ways.items()}
            if any(each.outcome != ADMITTED for each in predictions.values()):
                states = [it for each in ways.values() for it in each]
                return Copies(number, predict(states, pod), pod, before, not out_of_room(states[0], pod))
            ways = {
                started: [_started(it, uid) if started else it for it in each.states]
                for started, each in predictions.items()
            }
    return Copies(MOST_COPIES, Prediction(UNKNOWN, "no more copies are counted"), pods[0], ways[False][0])


def _started(state: NodeState, uid: str) -> NodeState:
    return replace(state, memory=state.memory and state.memory.once_started(uid))


def requested_by(pods: Sequence[Applicant]) -> dict[str, Decimal]:
    names = dict.fromkeys(name for pod in pods for name in pod.requests)
    return {name: sum((pod.requests.get(name, Decimal()) for pod in pods), Decimal()) for name in names}


def copies_by_requests(pods: Sequence[Applicant], state: NodeState) -> int:
    """Return for how many copies the scheduler sees room, since it only adds up requests."""
    return min(max(int(state.unrequested.get(name, 0) // it), 0) for name, it in requested_by(pods).items())
