"""Searches for the smallest changes after which a kubelet would admit a pod. Each is tried on the model."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations, islice

from support.kube.kinds import name_of
from support.kube.requests import containers_by_role
from support.kubelet.admission import demand
from support.kubelet.model.applicant import Applicant
from support.kubelet.model.prediction import ADMITTED, predict
from support.kubelet.model.state import NodeState
from support.kubelet.model.verdicts import is_bytes, quantity_text
from support.kubelet.settings import WHOLE_CORES
from support.quantities import quantity

Field = tuple[str, str]  # A container's name, and a resource.
Amounts = Mapping[Field, Decimal]
MOST_SETS = 300  # Of pods to delete, that are tried before the search makes do with a set that has no pod to spare.
LEAST_MEMORY = 32 * 2**20


@dataclass(frozen=True)
class Remedy:
    """Other amounts for the pod's containers, or pods to delete."""

    amounts: Amounts = field(default_factory=dict)
    delete: Sequence[str] = ()  # UIDs.


def remedies(state: NodeState, applicant: Applicant, may_delete: Iterable[str]) -> list[Remedy]:
    """Return the smallest change to the pod, and the fewest of `may_delete` to delete, as far as there are any."""
    amounts, doomed = _Resizer(state, applicant).smallest(), _fewest(state, applicant, may_delete)
    return [Remedy(amounts=amounts)] * bool(amounts) + [Remedy(delete=doomed)] * bool(doomed)


def amounts_of(applicant: Applicant) -> dict[Field, Decimal]:
    return {
        (container["name"], resource): quantity(amount)
        for _, container in containers_by_role(applicant.pod["spec"])
        for resource, amount in (container.get("resources", {}).get("requests") or {}).items()
    }


def resized(applicant: Applicant, amounts: Amounts) -> Applicant:
    """Return the pod with these requests. A limit that was equal to its request follows it."""
    spec = dict(applicant.pod["spec"])
    for group in spec.keys() & {"initContainers", "containers"}:
        spec[group] = [each | {"resources": copy.deepcopy(each.get("resources", {}))} for each in spec[group]]
    containers = {each["name"]: each["resources"] for _, each in containers_by_role(spec)}
    for (name, resource), amount in amounts.items():
        requests, limits = containers[name]["requests"], containers[name].get("limits", {})
        if resource in limits and quantity(limits[resource]) == quantity(requests[resource]):
            limits[resource] = quantity_text(resource, amount)
        requests[resource] = quantity_text(resource, amount)
    return Applicant(applicant.pod | {"spec": spec})


class _Resizer:
    """Tries other amounts. A container keeps some of each resource, and one that was pinned stays so."""

    def __init__(self, state: NodeState, applicant: Applicant) -> None:
        self._state, self._applicant = state, applicant
        self._asked = {key: amount for key, amount in amounts_of(applicant).items() if amount}
        self._pinned = {(each.name, "cpu") for each in applicant.claims if each.cpus and state.cpus}

    def smallest(self) -> Amounts:
        if self._applicant.has_pod_level_resources:
            return {}
        singles = [{key: found} for key in self._asked if (found := self._nearest(key, {})) is not None]
        return min([*singles, *self._several()], key=self._size, default={})

    def _size(self, amounts: Amounts) -> tuple[int, Decimal]:
        return len(amounts), sum((abs(it / self._asked[key] - 1) for key, it in amounts.items()), Decimal())

    def _admits(self, amounts: Amounts) -> bool:
        return predict(self._state, resized(self._applicant, amounts)).outcome == ADMITTED

    def _several(self) -> Iterator[Amounts]:
        """Start from the least of everything, and put back first whole amounts and then as much as is admitted."""
        least = {key: self._least(key) for key in self._asked}
        amounts = {key: it for key, it in least.items() if it != self._asked[key]}
        if not self._admits(amounts):
            return
        for key in [*amounts, *amounts]:
            if self._admits(fewer := {other: it for other, it in amounts.items() if other != key}):
                amounts = fewer
        for key in amounts:
            amounts[key] = self._nearest(key, amounts) or amounts[key]
        yield {key: it for key, it in amounts.items() if it != self._asked[key]}

    def _step(self, key: Field) -> Decimal:
        resource = key[1]
        if key in self._pinned:
            return Decimal(self._state.topology.threads if WHOLE_CORES in self._state.settings.options else 1)
        if resource.startswith("hugepages-"):
            return quantity(resource.removeprefix("hugepages-"))
        return Decimal(2**20) if is_bytes(resource) else Decimal("0.01") if resource == "cpu" else Decimal(1)

    def _least(self, key: Field) -> Decimal:
        if key in self._pinned:
            return self._step(key)
        return min(Decimal(LEAST_MEMORY) if key[1] == "memory" else self._step(key), self._asked[key])

    def _nearest(self, key: Field, others: Amounts) -> Decimal | None:
        """Return the admitted amount that is nearest to the pod's own. Pinned CPUs may also have to be more."""
        asked, step, least = self._asked[key], self._step(key), self._least(key)
        if key in self._pinned:
            counts = map(Decimal, range(int(step), len(self._state.topology.online) + 1, int(step)))
            by_distance = sorted(counts, key=lambda count: abs(count - asked))
            return next((count for count in by_distance if self._admits({**others, key: count})), None)
        if not self._admits({**others, key: least}):
            return None
        good, bad = least, asked
        while (middle := (good + bad) / 2 // step * step) > good:
            good, bad = (middle, bad) if self._admits({**others, key: middle}) else (good, middle)
        return good


def _fewest(state: NodeState, applicant: Applicant, may_delete: Iterable[str]) -> Sequence[str]:
    """Return the fewest pods whose going would admit the pod, and of those the smallest."""

    def share(uid: str) -> Decimal:
        return sum((demand(state.pods[uid], name) / it for name, it in applicant.requests.items()), Decimal())

    def admits(doomed: Iterable[str]) -> bool:
        after = state
        for uid in doomed:
            after = after.without(uid)
        return predict(after, applicant).outcome == ADMITTED

    holders = sorted(may_delete, key=lambda uid: name_of(state.pods[uid]))
    # A pod with no bookings is in the way only by its requests, so those come last.
    booked = {uid for each in (state.cpus, state.memory, *state.devices.values()) if each for uid in each.held}
    holders_first = sorted(holders, key=lambda uid: (uid not in booked, share(uid)))
    sets = (each for size in range(1, len(holders) + 1) for each in combinations(holders_first, size))
    if found := next(filter(admits, islice(sets, MOST_SETS + len(holders))), None):
        return found
    if not admits(doomed := holders_first):
        return ()
    for uid in sorted(holders_first, key=share):
        if admits(fewer := [other for other in doomed if other != uid]):
            doomed = fewer
    return doomed
