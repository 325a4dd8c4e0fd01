"""The device manager, for the devices of one plugin. Those on the same NUMA nodes count as alike."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from support.kubelet.model.applicant import Claim
from support.kubelet.model.hints import Group, Hint, Offer, offer_of_units
from support.kubelet.model.verdicts import NO_ALLOCATION, Rejected, Unknown, amount_text

Devices = Counter[Group]  # By the NUMA nodes that the plugin gives for them, which may be none.
NOWHERE = Group()
MOST_WAYS = 64  # That the model follows, where the kubelet's choice is left to chance.


@dataclass(frozen=True)
class DeviceManager:
    """The healthy devices of one resource, and who has them. Each method returns the state that follows."""

    resource: str
    healthy: Devices
    free: Devices
    held: Mapping[str, Devices] = field(compare=False)  # By pod.
    unhealthy: int = 0
    is_hearsay: bool = False  # The NUMA nodes are the kernel's, and nothing shows that the plugin passes them on.
    reusable: Devices = field(default_factory=Counter)

    def without(self, pod: str) -> "DeviceManager":
        held = dict(self.held)
        return replace(self, free=self.free + held.pop(pod, Counter()), held=held)

    def without_numa_nodes(self) -> "DeviceManager":
        """Return the devices as a plugin has them that tells the kubelet no NUMA node."""
        healthy, free = (Counter({NOWHERE: each.total()}) for each in (self.healthy, self.free))
        held = {pod: Counter({NOWHERE: each.total()}) for pod, each in self.held.items()}
        return DeviceManager(self.resource, healthy, free, held, self.unhealthy)

    def offers(self, count: int, numa_nodes: tuple[int, ...]) -> list[Offer]:
        if not any(self.healthy):
            return []
        usable = self.free + self.reusable
        return [
            offer_of_units(
                self.resource,
                count,
                numa_nodes,
                lambda group: _within(self.healthy, group).total(),
                lambda group: _within(usable, group).total(),
                list(filter(None, self.reusable)),
            )
        ]

    def after(self, pod: str, claim: Claim, hint: Hint) -> list["DeviceManager"]:
        """Give a container its devices, in each way that the kubelet or the plugin may choose. Raises Rejected."""
        count, usable = claim.amounts[self.resource], self.free.total() + self.reusable.total()
        if count > usable or not self.healthy.total():
            why = f"needs {amount_text(self.resource, count)}, and the node has {usable} that are healthy and free"
            raise Rejected(NO_ALLOCATION, why)
        near = _within(self.free, hint.group or NOWHERE)
        ways = list(islice(self._ways(count, near), MOST_WAYS + 1))
        if len(ways) > MOST_WAYS:
            raise Unknown(f"the kubelet may pick {amount_text(self.resource, count)} in too many ways")
        return [
            replace(
                self,
                free=self.free - new,
                held={**self.held, pod: self.held.get(pod, Counter()) + new},
                reusable=self.reusable + new if claim.role == "init" else self.reusable - reused,
            )
            for reused, new in ways
        ]

    def _ways(self, count: int, near: Devices) -> Iterator[tuple[Devices, Devices]]:
        """Yield the reused and the new devices. Those of init containers come first, and then those near the hint."""
        if (more := count - self.reusable.total()) <= 0:
            yield from ((each, Counter()) for each in _some_of(self.reusable, count))
        elif more <= near.total():
            yield from ((self.reusable, each) for each in _some_of(near, more))
        else:
            yield from ((self.reusable, near + each) for each in _some_of(self.free - near, more - near.total()))


def _within(devices: Devices, group: Group) -> Devices:
    return Counter({place: count for place, count in devices.items() if not place.isdisjoint(group)})


def _some_of(devices: Devices, count: int) -> Iterator[Devices]:
    if not count:
        yield Counter()
        return
    (place, here), *others = devices.items()
    rest = Counter(dict(others))
    for taken in range(max(count - rest.total(), 0), min(here, count) + 1):
        yield from (each + Counter({place: taken}) for each in _some_of(rest, count - taken))
