"""Works out from a run's report what the verdict would have been for each node alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from support.engine.needs import EVERY_NODE, Need, is_for_each_node, only_reads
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


@dataclass(frozen=True)
class NodeVerdict:
    """The verdict of one node.

    It is `unproven` if the run tried the node and got neither a pass nor a failure, and `open` if the cause is the run.
    """

    word: Literal["passed", "failed", "unproven", "open"]
    summary: str  # Of a pass or a failure it has only counts and scenarios' ids, and nothing that was read on the node.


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
        return NodeVerdict("passed", tally(results))

    def _is_unreached(self, result: Result) -> bool:
        reason = result.reason or ""
        return result.outcome == "not-run" and (reason in self._stops or reason.startswith(AT_FAILURE.format("")))

    def _share(self, location: str, node: str) -> Result | None:
        """Return the result that the node alone would have had, or None if that cannot be told."""
        needs = self.selection[location]
        count = node_count(needs)
        if not (result := self._shared.get(location)):
            return None
        own = _for(node, result)
        passed, not_run = (own.model_copy(update={"outcome": it, "waivers": []}) for it in ("passed", "not-run"))
        offends = node in {*result.failed_on, *(each.node for each in result.findings)}
        if result.outcome in ("failed", "known-fault") and offends:
            # A waiver of this node's failure does not show if another node's has none.
            may_be_waived = any(each.is_for(result) and each.selects(self.nodes[node]) for each in self.waivers)
            return None if may_be_waived and result.is_unexcused else own
        if node in result.passed_on:
            return passed
        if result.passed_on or (result.outcome == "failed" and own.unjudged):
            return not_run
        if result.outcome == "not-run":
            # One that stopped halfway did so for all nodes, and the search for a single node does not try them all.
            was_refused = count.most == EVERY_NODE.most and all(step.status == "skipped" for step in result.steps)
            return own if was_refused or count.least > 1 or not result.applies else None
        if node != result.node and node not in result.ran_on:
            return not_run if count.least > 1 or count.most == EVERY_NODE.most else None
        if result.outcome != "passed":
            return None
        # The nodes of a scenario that needs several pass together. Any other must say on which it has passed.
        return not_run if only_reads(needs) or is_for_each_node(needs) else passed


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
