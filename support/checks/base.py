"""A check: a matcher for readings of nodes, whose findings name an offender, victims, evidence and a remedy."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from support.cpu.allocation import NodeSnapshot
from support.cpu.drawing import cpu_map, draw
from support.matchers.base import Expectation, Finding
from support.node.reading import Reading
from support.report.text import some_names

N = TypeVar("N", bound=NodeSnapshot)
MOST_LISTED = 12
MOST_DRAWN = 3


@dataclass(frozen=True)
class Cause(Finding):
    """Something that harms containers now, or would after a restart of the kubelet."""

    offender: str = ""
    victims: tuple[str, ...] = ()
    evidence: str = ""  # Reads on from the offender's name.
    remedy: str = ""
    dormant: bool = False  # The offender may run on the victims' CPUs, and was not seen to.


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
    dormant: bool = False,
) -> Cause:
    names = tuple(dict.fromkeys(victims))
    harmed = f" That affects {some_names(list(names), 3)}." if names and names != (offender,) else ""
    text = f"on {node.node}, {offender} {evidence}.{harmed} Remedy: {remedy}"
    return Cause(kind, text, node.node, None, offender, names, evidence, remedy, dormant)


def given_the_checkpoint(observe: Callable[[N], Iterable[Observation]]) -> Callable[[N], Iterable[Observation]]:
    """Make a check that needs the CPU manager's checkpoint observe only a gap where that is unusable."""
    return lambda node: (
        [Gap(node.checkpoint_flaw)] if isinstance(node, Reading) and node.checkpoint_flaw else observe(node)
    )


def victim_names(node: Reading) -> list[str]:
    return [each.name for each in node.victims]


class Check(Expectation[Sequence[N]], Generic[N]):
    """A matcher made from a function that observes one node. `subjects` names what that examines there."""

    def __init__(
        self,
        expected: str,
        observe: Callable[[N], Iterable[Observation]],
        subjects: Callable[[N], Iterable[str]],
        drawn: bool = True,
        sampled: bool = False,
    ) -> None:
        """`drawn` adds a picture of the CPUs to a mismatch. A `sampled` check needs to know what ran."""
        super().__init__(
            expected,
            lambda nodes: [each for node in nodes for each in self.observations(node) if isinstance(each, Cause)],
            picture=self._pictures if drawn else None,
            examined=lambda nodes: [f"{name} on {node.node}" for node in nodes for name in subjects(node)],
        )
        self.sampled = sampled
        self._observe = observe
        self._latest: dict[str, tuple[N, list[Observation]]] = {}

    def observations(self, node: N) -> list[Observation]:
        if node.node not in self._latest or self._latest[node.node][0] is not node:
            self._latest[node.node] = (node, list(self._observe(node)))
        return self._latest[node.node][1]

    def _listed(self, findings: tuple[Finding, ...]) -> str:
        lines = [each.text for each in findings[:MOST_LISTED]]
        if more := findings[MOST_LISTED:]:
            lines.append(f"and {len(more)} more, which report.json has")
        return "\n          ".join(lines)

    def _pictures(self, nodes: Sequence[N]) -> str:
        offending = {each.node for each in self.judge(nodes).findings}
        drawn = [node for node in nodes if node.node in offending][:MOST_DRAWN]
        return "\n\n".join(f"  {node.node}\n{draw(cpu_map(node))}" for node in drawn)
