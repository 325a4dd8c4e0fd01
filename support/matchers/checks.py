"""The matcher that holds nodes to a check."""

from collections.abc import Sequence
from typing import Generic

from support.checks.base import Cause, Check, N, Observation
from support.cpu.drawing import cpu_map, draw
from support.matchers.base import Expectation, Finding

MOST_LISTED = 12
MOST_DRAWN = 3


class Satisfy(Expectation[Sequence[N]], Generic[N]):
    """Matches nodes in which the check observes no cause. Each node's latest reading is observed only once."""

    def __init__(self, check: Check[N]) -> None:
        super().__init__(
            check.expected,
            self.causes,
            picture=self._pictures if check.drawn else None,
            examined=lambda nodes: [f"{name} on {node.node}" for node in nodes for name in check.examines(node)],
        )
        self.check = check
        self._latest: dict[str, tuple[N, list[Observation]]] = {}

    def observations(self, node: N) -> list[Observation]:
        if node.node not in self._latest or self._latest[node.node][0] is not node:
            self._latest[node.node] = (node, self.check.observations(node))
        return self._latest[node.node][1]

    def causes(self, nodes: Sequence[N]) -> list[Cause]:
        return [each for node in nodes for each in self.observations(node) if isinstance(each, Cause)]

    def _listed(self, findings: tuple[Finding, ...]) -> str:
        lines = [each.text for each in findings[:MOST_LISTED]]
        if more := findings[MOST_LISTED:]:
            lines.append(f"and {len(more)} more, which report.json has")
        return "\n          ".join(lines)

    def _pictures(self, nodes: Sequence[N]) -> str:
        offending = {each.node for each in self.causes(nodes)}
        drawn = [node for node in nodes if node.node in offending][:MOST_DRAWN]
        return "\n\n".join(f"  {node.node}\n{draw(cpu_map(node))}" for node in drawn)
