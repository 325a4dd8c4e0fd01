"""Works out from a run's report what the verdict would have been for each node alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from support.engine.needs import EVERY_NODE, EachGivenNode, Need, only_reads
from support.engine.planner import node_count
from support.engine.waivers import Waiver
from support.errors import AT_BAD_INPUT, AT_FAILURE, INTERRUPTED
from support.kube.selectors import Labels
from support.report.merging import UNREACHED
from support.report.model import Report, Result
from support.report.text import gist, outcome_word, some_names, tally

MOST_FAILURES = 5
UNFINISHED = "the run did not come to its end"
NOT_EVERYWHERE = "not every scenario has a result for this node. --each-node gives it one"
_RESUMED = re.compile(r"Resumed: .* which began at (\S+ \S+) UTC")


@dataclass(frozen=True)
class NodeVerdict:
    """The verdict of one node.

    It is `unproven` if the run tried the node and got neither a pass nor a failure, and `open` if the cause is the run.
    """

    word: Literal["passed", "failed", "unproven", "open"]
    summary: str  # Of a pass or a failure it has only counts and scenarios' ids, and nothing that was read on the node.
    resumed_from: datetime | None = None  # When the earliest run began whose results a pass has taken over.


@dataclass
class NodeVerdicts:
    """The verdicts of a report's nodes."""

    report: Report
    selection: Mapping[str, Sequence[Need]]  # The needs of each selected scenario, by its location.
    nodes: Mapping[str, Labels]
    waivers: Sequence[Waiver]
    strict: bool

    def __post_init__(self) -> None:
        self._own: dict[str, dict[str, Result]] = defaultdict(dict)  # By node, and then by location.
        self._shared: dict[str, Result] = {}  # By location, if a scenario has one result for all nodes.
        counts = Counter(result.location for result in self.report.scenarios)
        for result in self.report.scenarios:
            alone = result.node or (next(iter(self.nodes)) if len(self.nodes) == 1 else None)
            if alone and not result.ran_on:
                self._own[alone][result.location] = _for(alone, result)
            if counts[result.location] == 1:
                self._shared[result.location] = result
        self._stops = {UNREACHED, AT_BAD_INPUT, *self.report.problems}
        # A problem that names no node is about them all.
        self._problems = {text: _words(text) & self.nodes.keys() for text in self.report.problems}

    def of(self, node: str) -> NodeVerdict:
        found = [self._own[node].get(location) or self._share(location, node) for location in self.selection]
        results = [each for each in found if each]
        if failed := [each for each in results if each.outcome == "failed" and not each.waivers]:
            return NodeVerdict("failed", f"failed {some_names(list(map(_name, failed)), MOST_FAILURES)}")
        if INTERRUPTED in self._problems or any(map(self._is_unreached, [*results, *self._shared.values()])):
            return NodeVerdict("open", UNFINISHED)
        if problems := [text for text, named in self._problems.items() if node in named or not named]:
            return NodeVerdict("open", f"the run had a problem: {gist(problems[0])}")
        if len(results) < len(found):
            return NodeVerdict("open", NOT_EVERYWHERE)
        unjudged = _only(node, self.report.unjudged)
        alone = self.report.model_copy(update={"scenarios": results, "problems": [], "unjudged": unjudged})
        if alone.exit_code(self.strict) or not any(each.outcome == "passed" or each.waivers for each in results):
            return NodeVerdict("unproven", _shortfall(alone, node))
        return NodeVerdict("passed", tally(results), _resumed_from(results))

    def _is_unreached(self, result: Result) -> bool:
        reason = result.reason or ""
        return result.outcome == "not-run" and (reason in self._stops or reason.startswith(AT_FAILURE.format("")))

    def _share(self, location: str, node: str) -> Result | None:
        """Return the result that the node alone would have had, or None if that cannot be told."""
        count = node_count(self.selection[location])
        if not (result := self._shared.get(location)):
            return None
        own = _for(node, result)
        not_run = own.model_copy(update={"outcome": "not-run", "waivers": []})
        if result.outcome == "not-run":
            # One that stopped halfway did so for all nodes, and the search for a single node does not try them all.
            was_refused = count.most == EVERY_NODE.most and all(step.status == "skipped" for step in result.steps)
            return own if was_refused or count.least > 1 or not result.applies else None
        if node != result.node and node not in result.ran_on:
            return not_run if count.least > 1 or count.most == EVERY_NODE.most else None
        offends = node in {*result.failed_on, *(each.node for each in result.findings)}
        if result.outcome in ("failed", "known-fault") and offends:
            # A waiver of this node's failure does not show if another node's has none.
            may_be_waived = any(each.is_for(result) and each.selects(self.nodes[node]) for each in self.waivers)
            return None if may_be_waived and result.is_unexcused else own
        if not (result.outcome == "passed" or self._went_through(result)):
            return None
        passed = own.model_copy(update={"outcome": "passed", "waivers": []})
        return passed if self._has_examined(result, node) else not_run

    def _went_through(self, result: Result) -> bool:
        """Return whether a scenario that failed on some nodes has done all of its checks on the others."""
        needs = self.selection[result.location]
        if result.outcome != "failed" or any(step.status in ("skipped", "error") for step in result.steps):
            return False
        # A failure spares a workload its last look, and hides what an audit could not read on the other nodes.
        return bool(result.failed_on) and _is_for_each_node(needs) and (only_reads(needs) or bool(result.waivers))

    def _has_examined(self, result: Result, node: str) -> bool:
        needs = self.selection[result.location]
        if _is_for_each_node(needs):
            return not any(text.startswith(f"{node}: ") for text in result.left_out)
        return not only_reads(needs) or any(node in _words(name) for each in result.examined for name in each.names)


def _is_for_each_node(needs: Sequence[Need]) -> bool:
    return any(isinstance(need, EachGivenNode) for need in needs)


def _only(node: str, reasons: Mapping[str, str]) -> dict[str, str]:
    return {node: reasons[node]} if node in reasons else {}


def _for(node: str, result: Result) -> Result:
    """Return the result without the other nodes that it could not judge."""
    return result.model_copy(update={"unjudged": _only(node, result.unjudged)}) if result.unjudged else result


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w(?:[\w.-]*\w)?", text))


def _name(result: Result) -> str:
    return result.id if result.case in ("", "1") else f"{result.id} [{result.case}]"


def _shortfall(alone: Report, node: str) -> str:
    if why := alone.not_judged.get(node):
        return f"it {gist(why)}"
    if blocking := [each for each in alone.scenarios if each.is_unexcused] or alone.own_unproven:
        return f"{_name(blocking[0])}: {outcome_word(blocking[0])}"
    return f"too little has passed: {tally(alone.scenarios)}"


def _resumed_from(results: Sequence[Result]) -> datetime | None:
    starts = (found[1] for result in results for note in result.notes if (found := _RESUMED.match(note)))
    return min((datetime.fromisoformat(start).replace(tzinfo=UTC) for start in starts), default=None)
