"""A check: a rule for the reading of a node, whose findings name an offender, victims, evidence and a remedy."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, Generic, Literal, TypeVar

from support.cpu.allocation import Allocation, NodeSnapshot
from support.cpu.cpulist import named
from support.findings import Finding, Observed
from support.kubelet.settings import KubeletSettings
from support.node.grants import grant_of
from support.node.parts import WITH_PODS, Basis
from support.node.probe import AnyProbe
from support.node.reading import Reading
from support.report.text import some_names

N = TypeVar("N", bound=NodeSnapshot)
NEXT_START = 1000  # From this rank on, a finding does no harm until the kubelet next starts.


@dataclass(frozen=True)
class Cause(Finding):
    """Something that harms containers now, or would after a restart of the kubelet."""

    offender: str = ""
    victims: tuple[str, ...] = ()
    evidence: str = ""  # Reads on from the offender's name.
    remedy: str = ""
    dormant: bool = False  # The offender may run on the victims' CPUs, and was not seen to.
    settles: bool = False  # Its check's.
    age: float | None = None  # For how long it has had to settle, if its offender's name does not tell.
    lost: float = 0  # The share of one CPU's time that it was seen to cost.
    everyday: bool = False  # Any node has a burst of it now and then.
    explains: Callable[["Cause"], bool] | None = field(default=None, compare=False)  # Tells its symptoms.


@dataclass(frozen=True)
class Note:
    """Something worth knowing that breaks no promise."""

    text: str


@dataclass(frozen=True)
class Gap:
    """Something that could not be read. A check with a gap does not pass."""

    text: str


Observation = Cause | Note | Gap


def cause(
    node: NodeSnapshot,
    kind: str,
    offender: str,
    victims: Iterable[str],
    evidence: str,
    remedy: str,
    **more: Any,
) -> Cause:
    """Return a finding. Whoever has pinned its first victim may have another remedy for this kind."""
    names = tuple(dict.fromkeys(victims))
    if victim := next((each for each in node.containers if each.name in names[:1]), None):
        remedy = grant_of(victim).pinner.remedies.get(kind, remedy)
    harmed = f" That affects {some_names(list(names), 3)}." if names and names != (offender,) else ""
    text = f"on {node.node}, {offender} {evidence}.{harmed} Remedy: {remedy}"
    return Cause(kind, text, node.node, offender=offender, victims=names, evidence=evidence, remedy=remedy, **more)


def given_the_checkpoint(observe: Callable[[N], Iterable[Observation]]) -> Callable[[N], Iterable[Observation]]:
    """Make a check that needs the CPU manager's checkpoint observe only a gap where that is unusable."""
    return lambda node: (
        [Gap(node.checkpoint_flaw)] if isinstance(node, Reading) and node.checkpoint_flaw else observe(node)
    )


def symptoms(*kinds: str, of: Iterable[str] = (), by: Iterable[str] = ()) -> Callable[[Cause], bool]:
    """Return a test for findings of these kinds, or of any, with no victim but those `of`, or an offender `by`."""
    victims, offenders = set(of), set(by)
    return lambda found: (
        (not kinds or found.kind in kinds)
        and (found.offender in offenders or bool(found.victims and victims.issuperset(found.victims)))
    )


def either(*tests: Callable[[Cause], bool]) -> Callable[[Cause], bool]:
    return lambda found: any(test(found) for test in tests)


def examined_names(node: Reading) -> list[str]:
    return [each.name for each in node.examined]


def victim_names(node: Reading) -> list[str]:
    return [each.name for each in node.victims]


def audited(node: NodeSnapshot) -> list[Allocation]:
    """Return the allocations of the node's pinned containers, except the run's own."""
    return [Allocation(container, node) for container in node.containers if container.pinned and not container.ours]


def audited_names(node: NodeSnapshot) -> list[str]:
    return [each.container.name for each in audited(node)]


def each_pinned(
    kind: str, offences: Callable[[Allocation], Iterable[str]], remedy: str
) -> Callable[[NodeSnapshot], Iterator[Cause]]:
    """Turn a rule for one container into a function that observes all the audited containers of a node."""

    def observe(node: NodeSnapshot) -> Iterator[Cause]:
        for each in audited(node):
            if found := list(offences(each)):
                name, evidence = each.container.name, f"has {named(each.cpus)}, and {', and '.join(found)}"
                advice = grant_of(each.container).pinner.remedies.get(kind, remedy)
                text = f"{each.title} {evidence}. Remedy: {advice}"
                yield Cause(kind, text, node.node, offender=name, victims=(name,), evidence=evidence, remedy=advice)

    return observe


@dataclass(frozen=True, eq=False, kw_only=True)
class Check(Generic[N]):
    """One rule. Its step, the probes that the audit runs and its part of `show` all follow from this record."""

    id: str | None  # Of its behaviour. Without one, it runs only where a step asks for it by name.
    then: str | None = None  # The phrase of its step in the audit.
    expected: str
    kinds: Mapping[str, int]  # Each kind of finding, or a pattern with `*`, and its rank. The worst has the lowest.
    observe: Callable[[N], Iterable[Observation]]
    examines: Callable[[N], Iterable[str]]  # Names what it looks at on a node.
    measures: Callable[[N], Iterable[Observed]] = lambda node: ()  # The numbers that a report shows of a node.
    about: Literal["pinned containers", "pods", "the node"] = "pinned containers"
    probes: Sequence[AnyProbe] = ()  # Beyond those of every reading.
    basis: Basis = WITH_PODS  # What a bundle must have for it.
    applies: Callable[[KubeletSettings], bool] = lambda settings: True
    inapplicable: str | None = None  # The reason to give if it examines none of the pinned containers.
    settles: bool = False  # A container or a sandbox can break it while it starts, or until the kubelet has reconciled.
    sampled: bool = False  # It needs to know what ran.
    isolation: bool = False  # It holds only where the node's owner promises isolation.
    explaining: bool = False  # What other checks find may be a symptom of what it finds.
    drawn: bool = True  # A mismatch gets a picture of the CPUs.

    def observations(self, node: N) -> list[Observation]:
        return list(self.each_observation(node))

    def each_observation(self, node: N) -> Iterator[Observation]:
        return (replace(each, settles=self.settles) if isinstance(each, Cause) else each for each in self.observe(node))

    def rank_of(self, kind: str) -> int:
        return next((rank for pattern, rank in self.kinds.items() if fnmatchcase(kind, pattern)), NEXT_START)
