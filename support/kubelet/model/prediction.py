"""Takes a new pod through the kubelet's managers, and then through its check of requests."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from support.cpu.cpulist import Cpus
from support.kubelet.admission import first_lacking
from support.kubelet.model.applicant import Applicant, Claim
from support.kubelet.model.device_manager import MOST_WAYS
from support.kubelet.model.hints import Hint, merged
from support.kubelet.model.limits import doubts
from support.kubelet.model.state import NodeState
from support.kubelet.model.verdicts import OUT_OF, Rejected, Unknown, amount_text

NEW = "new"  # Stands for the pod's UID.
ADMITTED, UNKNOWN = "admitted", "unknown"


@dataclass(frozen=True)
class Prediction:
    """`outcome` is ADMITTED, UNKNOWN, or the reason that the kubelet would give for its rejection."""

    outcome: str
    why: str = ""
    states: Sequence[NodeState] = field(default=(), repr=False)  # Each that the node may be in once it has the pod.

    @property
    def is_rejection(self) -> bool:
        return self.outcome not in (ADMITTED, UNKNOWN)


def predict(states: NodeState | Sequence[NodeState], applicant: Applicant, uid: str = NEW) -> Prediction:
    """Say what the kubelet would do with the pod. Given several states of a node, say what holds in all of them."""
    states = [states] if isinstance(states, NodeState) else states
    if doubt := next(doubts(states[0], applicant), None):
        return Prediction(UNKNOWN, doubt)
    admission = _Admission(applicant, uid)
    try:
        admitted = admission.run(states)
    except Unknown as unknown:
        return Prediction(UNKNOWN, str(unknown))
    if not admission.rejections:
        return Prediction(ADMITTED, states=admitted)
    first = admission.rejections[0]
    if not admitted:
        return first
    chances = " and on ".join(sorted({chance for each in admitted for chance in each.chances}))
    return Prediction(UNKNOWN, f"it depends on {chances}. It may be admitted, or get {first.outcome}: {first.why}")


def distinct(states: Iterable[NodeState]) -> list[NodeState]:
    found: list[NodeState] = []
    for state in states:
        if state not in found:
            found.append(state)
        if len(found) > MOST_WAYS:
            raise Unknown(f"too much depends on {' and on '.join(sorted(state.chances))}")
    return found


def out_of_room(state: NodeState, applicant: Applicant) -> Prediction | None:
    """Return the rejection that the sums of requests call for. The scheduler does the same sums."""
    if not (name := first_lacking(applicant.requests, state.unrequested)):
        return None
    if name == "pods":
        return Prediction(OUT_OF + name, "the node has as many pods as it allows")
    asked, left = (amount_text(name, max(each[name], Decimal())) for each in (applicant.requests, state.unrequested))
    return Prediction(OUT_OF + name, f"the pod requests {asked}, and other pods' requests leave {left}")


class _Admission:
    """One pod's admission, followed in each way that it can go."""

    def __init__(self, applicant: Applicant, uid: str) -> None:
        self.rejections: list[Prediction] = []
        self._applicant, self._uid = applicant, uid

    def run(self, states: Sequence[NodeState]) -> list[NodeState]:
        ways = [way for state in states for way in self._without_hearsay(state)]
        return distinct(after for state in ways for after in self._admit(state))

    def _without_hearsay(self, state: NodeState) -> Iterator[NodeState]:
        """Yield the state with and without the NUMA nodes of each plugin that may not tell them."""
        managed = (state.devices.get(name) for name in self._applicant.managed)
        if not (doubtful := next((each for each in managed if each and each.is_hearsay), None)):
            yield state
            return
        chance = f"whether the plugin of {doubtful.resource} tells the kubelet its devices' NUMA nodes"
        for each in (replace(doubtful, is_hearsay=False), doubtful.without_numa_nodes()):
            devices = {**state.devices, each.resource: each}
            yield from self._without_hearsay(replace(state, devices=devices).by_chance(chance))

    def _admit(self, state: NodeState) -> list[NodeState]:
        settings, hint = state.settings, Hint() if state.settings.topology_policy == "none" else None
        if not hint and settings.topology_scope == "pod":
            try:
                hint = _hint(state, self._applicant.whole)
            except Rejected as rejected:
                return self._reject(self._applicant.whole, rejected)
        ways = [state]
        for claim in self._applicant.claims:
            ways = distinct(after for each in ways for after in self._place(each, claim, hint))
        if ways and (rejection := out_of_room(state, self._applicant)):
            self.rejections.append(rejection)
            return []
        return list(map(self._finished, ways))

    def _place(self, state: NodeState, claim: Claim, hint: Hint | None) -> list[NodeState]:
        try:
            hint, ways = hint or _hint(state, claim), [state]
            for name in claim.amounts.keys() & state.devices.keys():
                choices = state.devices[name].after(self._uid, claim, hint)
                ways = [replace(way, devices={**way.devices, name: each}) for way in ways for each in choices]
                if choices[1:]:
                    ways = distinct(way.by_chance(f"which {name} the kubelet or the plugin picks") for way in ways)
            cpus = state.cpus.after(self._uid, claim, hint) if state.cpus and claim.cpus else state.cpus
            memory = state.memory.after(self._uid, claim, hint) if state.memory and claim.memory else state.memory
        except Rejected as rejected:
            return self._reject(claim, rejected)
        return [replace(way, cpus=cpus, memory=memory) for way in ways]

    def _reject(self, claim: Claim, rejected: Rejected) -> list[NodeState]:
        self.rejections.append(Prediction(rejected.reason, f"{claim.title} {rejected}"))
        return []

    def _finished(self, state: NodeState) -> NodeState:
        """No other pod can reuse what this one's init containers have left, though it stays booked."""
        requests = self._applicant.requests
        return replace(
            state,
            unrequested={name: left - requests.get(name, 0) for name, left in state.unrequested.items()},
            cpus=state.cpus and replace(state.cpus, reusable=Cpus()),
            memory=state.memory and replace(state.memory, reusable={}),
            devices={name: replace(each, reusable=Counter()) for name, each in state.devices.items()},
        )


def _hint(state: NodeState, claim: Claim) -> Hint:
    offers = [state.cpus.offer(claim.cpus)] if state.cpus and claim.cpus else []
    offers += state.memory.offers(claim.memory) if state.memory and claim.memory else []
    for name in sorted(claim.amounts.keys() & state.devices.keys()):
        offers += state.devices[name].offers(claim.amounts[name], state.topology.numa_nodes)
    return merged(offers, state.topology, state.settings)
