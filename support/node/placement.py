"""Works out on which CPUs work was done, from how much each did and how busy each CPU was.

The kernel counts a thread's or a cgroup's time, and a CPU's, but not the one by the other. So work is put on a CPU only
as far as it was seen there, or the sums leave no other choice. What is left over stays unexplained.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from support.cpu.cpulist import Cpus
from support.node.owners import Owner

NEGLIGIBLE = 0.002  # Of one CPU's time.


class Doer(NamedTuple):
    """An owner's lasting threads, or its short-lived processes."""

    owner: Owner
    lasting: bool


@dataclass(eq=False)
class Work:
    """A share of one CPU's time, which was spent somewhere on the `allowed` CPUs."""

    doer: Doer
    left: float  # What has not been placed yet.
    allowed: Cpus
    seen: Cpus
    confined: bool  # It is known to keep to the CPUs of one pinned container.
    placed: dict[int, float] = field(default_factory=lambda: defaultdict(float))


# The strongest evidence comes first. Each gives the CPUs on which it puts a piece of work.
_EVIDENCE: Sequence[Callable[[Work], Iterable[int]]] = (
    lambda work: work.allowed if len(work.allowed) == 1 else (),
    lambda work: work.seen & work.allowed if work.confined else (),
    lambda work: work.allowed if work.confined else (),
    lambda work: work.seen & work.allowed if len(work.seen) == 1 else (),
    lambda work: work.seen & work.allowed,
)


def place(works: Sequence[Work], busy: Mapping[int, float], watched: Cpus) -> dict[int, float]:
    """Fill in where each piece of work was done, and return what is unexplained of each CPU's busy share."""
    room = dict(busy)
    for evidence in _EVIDENCE:
        claims = [(work, cpus) for work in works if work.left > NEGLIGIBLE and (cpus := list(evidence(work)))]
        for _ in range(3):  # What a full CPU turns down is offered to the others.
            claims = _share_out(claims, room)
    for cpu in sorted(watched & room.keys(), key=lambda cpu: -room[cpu]):
        if room[cpu] > 5 * NEGLIGIBLE:
            _eliminate([work for work in works if work.left > NEGLIGIBLE and cpu in work.allowed], cpu, room)
    return room


def _share_out(claims: list[tuple[Work, list[int]]], room: dict[int, float]) -> list[tuple[Work, list[int]]]:
    """Spread each claim over its CPUs by their room, and cut all alike where they exceed it. Return those left."""
    offers: dict[int, list[tuple[Work, float]]] = defaultdict(list)
    for work, cpus in claims:
        if (total := sum(room.get(cpu, 0) for cpu in cpus)) > NEGLIGIBLE:
            for cpu in cpus:
                if room.get(cpu):
                    offers[cpu].append((work, work.left * room[cpu] / total))
    for cpu, offered in offers.items():
        scale = min(room[cpu] / sum(share for _, share in offered), 1)
        for work, share in offered:
            _put(work, cpu, share * scale, room)
    return [claim for claim in claims if claim[0].left > NEGLIGIBLE]


def _eliminate(candidates: list[Work], cpu: int, room: dict[int, float]) -> None:
    """Give a doer the time on the CPU that nobody else can have had, or that it can have had nowhere else."""
    by_doer: dict[Doer, list[Work]] = defaultdict(list)
    for work in candidates:
        by_doer[work.doer].append(work)
    unexplained, total = room[cpu], sum(work.left for work in candidates)
    for works in by_doer.values():
        left = sum(work.left for work in works)
        elsewhere = sum(room.get(other, 0) for other in Cpus().union(*{work.allowed for work in works}) - {cpu})
        if (certain := min(max(unexplained - (total - left), left - elsewhere), left, room[cpu])) > NEGLIGIBLE:
            for work in works:
                _put(work, cpu, certain * work.left / left, room)


def _put(work: Work, cpu: int, share: float, room: dict[int, float]) -> None:
    work.placed[cpu] += share
    work.left -= share
    room[cpu] = max(room[cpu] - share, 0)
