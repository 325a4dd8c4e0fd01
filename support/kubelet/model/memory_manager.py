"""The memory manager's static policy, which also hands out huge pages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from support.kubelet.checkpoints import MemoryCheckpoint
from support.kubelet.model.applicant import Claim
from support.kubelet.model.hints import Group, Hint, Offer, groups, least_width
from support.kubelet.model.verdicts import (
    NO_ALLOCATION,
    Rejected,
    Unknown,
    amount_text,
    at_most_free,
    numa_text,
    width_text,
)

Amounts = Mapping[str, int]  # Bytes, by resource.
Sizes = Mapping[tuple[str, int], int]  # Bytes, by resource and NUMA node.
NO_MIXING = "a NUMA node's memory is given out either alone or with one fixed group of others"


@dataclass(frozen=True)
class Booking:
    """Bytes of one resource that a container has in a group. An init container's shrinks as later ones reuse it."""

    container: str
    resource: str
    group: Group
    size: int
    of_init: bool = False  # Known only of a pod that the model has admitted.


@dataclass(frozen=True)
class MemoryManager:
    """What the memory manager has handed out. Each method returns the state that follows."""

    numa_nodes: tuple[int, ...]
    allocatable: Sizes
    free: Sizes
    tied: Mapping[int, Group]  # The group of each NUMA node that has a booking.
    bookings: Mapping[int, int]  # How many each NUMA node has.
    refuses_mixing: bool  # Before 1.32 it only offers no such group, and follows a hint that has one.
    held: Mapping[str, Sequence[Booking]] = field(compare=False)  # By pod.
    reusable: Mapping[tuple[str, Group], int] = field(default_factory=dict)

    @classmethod
    def of(cls, checkpoint: MemoryCheckpoint, minor: int) -> "MemoryManager":
        states = checkpoint.machine_state
        tables = {(name, number): it for number, state in states.items() for name, it in state.memory_map.items()}
        return cls(
            tuple(sorted(states)),
            {key: table.allocatable for key, table in tables.items()},
            {key: table.free for key, table in tables.items()},
            {number: Group(state.cells) for number, state in states.items() if state.number_of_assignments},
            {number: state.number_of_assignments for number, state in states.items()},
            minor >= 32,
            {
                pod: [Booking(name, it.type, Group(it.numa_affinity), it.size) for name in own for it in own[name]]
                for pod, own in checkpoint.entries.items()
            },
        )

    def without(self, pod: str) -> "MemoryManager":
        held = dict(self.held)
        return replace(self._released(held.pop(pod, ())), held=held)

    def once_started(self, pod: str) -> "MemoryManager":
        """The kubelet takes back the memory of a pod's init containers when its later containers start."""
        own = self.held.get(pod, ())
        lasting = [each for each in own if not each.of_init]
        return replace(self._released(each for each in own if each.of_init), held={**self.held, pod: lasting})

    def width(self, amounts: Amounts) -> int:
        return least_width(self.numa_nodes, lambda group: self._holds(self.allocatable, group, amounts))

    def offers(self, amounts: Amounts) -> list[Offer]:
        """Return the same offer once for each resource. With no room anywhere it makes none, and so objects to none."""
        offer = self._offer(amounts)
        return [offer] * len(amounts) if any(offer.fitting()) else []

    def after(self, pod: str, claim: Claim, hint: Hint) -> "MemoryManager":
        """Give a container its memory and huge pages. Raises Rejected."""
        group = self._group_for(claim.memory, hint)
        free, reusable, own = dict(self.free), dict(self.reusable), list(self.held.get(pod, ()))
        for resource, size in claim.memory.items():
            left_over = reusable.get((resource, group), 0)
            wanted = max(size - left_over, 0)
            for number in sorted(group):
                taken = min(wanted, free[resource, number])
                free[resource, number], wanted = free[resource, number] - taken, wanted - taken
            reusable[resource, group] = max(left_over, size) if claim.role == "init" else max(left_over - size, 0)
            new = Booking(claim.name, resource, group, size, claim.role == "init")
            own = [*_shrunk(own, new), new]
        return replace(
            self,
            free=free,
            tied={**self.tied, **dict.fromkeys(group, group)},
            bookings={number: count + len(claim.memory) * (number in group) for number, count in self.bookings.items()},
            held={**self.held, pod: own},
            reusable=reusable,
        )

    def _group_for(self, amounts: Amounts, hint: Hint) -> Group:
        """Return the hint's group if that has room, and else the narrowest one that includes it."""
        group = hint.group or Group()
        if not (group and self._holds(self.free, group, amounts)):
            offer = self._offer(amounts)
            wider = next((each for each in offer.fitting() if group <= each), None)
            if wider is None or (hint.preferred and len(wider) != offer.width):
                raise Rejected(NO_ALLOCATION, self._no_room(offer, amounts, group))
            group = wider
        if self.refuses_mixing and len(group) > 1 and not self._may_use(group):
            raise Rejected(NO_ALLOCATION, f"is sent to {numa_text(group)} for its memory, but {self._ties(group)}")
        return group

    def _offer(self, amounts: Amounts) -> Offer:
        for resource in amounts:
            if any((resource, number) not in self.free for number in self.numa_nodes):
                raise Unknown(f"the memory manager does not have {resource} on every NUMA node")

        def fits(group: Group) -> bool:
            has_room = self._may_use(group) and self._has_room(group, amounts)
            return has_room and self._holds(self.allocatable, group, amounts)

        what = " and ".join(amount_text(*each) for each in sorted(amounts.items(), reverse=True))
        return Offer(what, self.numa_nodes, self.width(amounts), fits, lambda width: self._lack(what, amounts, width))

    def _holds(self, sizes: Sizes, group: Group, amounts: Amounts) -> bool:
        return all(sum(sizes.get((name, number), 0) for number in group) >= size for name, size in amounts.items())

    def _room(self, resource: str, group: Group) -> int:
        return sum(self.free[resource, number] for number in group) + self.reusable.get((resource, group), 0)

    def _has_room(self, group: Group, amounts: Amounts) -> bool:
        return all(self._room(name, group) >= size for name, size in amounts.items())

    def _may_use(self, group: Group) -> bool:
        return all(self.tied.get(number, group) == group for number in group)

    def _ties(self, group: Group) -> str:
        number = min(number for number in group if self.tied.get(number, group) != group)
        own = self.tied[number]
        use = "is in use alone" if len(own) == 1 else "are in use together"
        return f"{numa_text(own)} {use}, and {NO_MIXING}"

    def _lack(self, what: str, amounts: Amounts, width: int) -> str:
        needs, candidates = f"needs {what} on {width_text(width)}", groups(self.numa_nodes, width)
        for group in candidates:
            if self._has_room(group, amounts) and not self._may_use(group):
                return f"{needs}. There is room on {numa_text(group)}, but {self._ties(group)}"
        for name, size in amounts.items():
            if (most := max(self._room(name, group) for group in candidates)) < size:
                return f"{needs}, and {at_most_free(width, amount_text(name, most))}"
        return f"{needs}, and finds room for each only apart from the other"

    def _no_room(self, offer: Offer, amounts: Amounts, group: Group) -> str:
        if not (group and any(offer.fitting())):
            return offer.lack(offer.width)
        sent = f"needs {offer.what}, and is sent to {numa_text(group)}"
        if not self._may_use(group):
            return f"{sent}, but {self._ties(group)}"
        for name in (name for name, size in amounts.items() if self._room(name, group) < size):
            return f"{sent}, with only {amount_text(name, self._room(name, group))} free"
        return f"{sent}. Since it needs fewer, the kubelet does not let it reuse an init container's memory there"

    def _released(self, bookings: Iterable[Booking]) -> "MemoryManager":
        """It does not remember where in a group it took the bytes, and gives them back to the lowest NUMA nodes."""
        free, counts = dict(self.free), dict(self.bookings)
        for each in bookings:
            size = each.size
            for number in sorted(each.group):
                key = each.resource, number
                back = min(size, self.allocatable[key] - free[key])
                free[key], size, counts[number] = free[key] + back, size - back, counts[number] - 1
        return replace(self, free=free, bookings=counts, tied={n: it for n, it in self.tied.items() if counts[n] > 0})


def _shrunk(earlier: Sequence[Booking], new: Booking) -> list[Booking]:
    """Return a pod's bookings, with what the new one reuses taken from those of its init containers."""
    found, size = [], new.size
    for each in earlier:
        reused = min(size, each.size) * (each.of_init and (each.resource, each.group) == (new.resource, new.group))
        found.append(replace(each, size=each.size - reused) if reused else each)
        size -= reused
    return found
