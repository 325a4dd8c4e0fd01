"""The failures of a scenario's steps. A scenario has several only if it went on after a waived one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import groupby

from support.findings import Ledger
from support.report.model import FindingRecord, Result
from support.report.text import some_names

MOST_FAILURES = 5  # That a message gives in full. The report has the findings of all.


class FailedOnNodes(AssertionError):
    """A step that ran for each node has failed on some."""

    def __init__(self, messages: Mapping[str, str]) -> None:
        told = [f"On {node}:\n{message}" for node, message in messages.items()][:MOST_FAILURES]
        others = list(messages)[MOST_FAILURES:]
        super().__init__("\n\n".join(told + [f"It failed on {some_names(others, 50)} too."] * bool(others)))
        self.messages = dict(messages)


@dataclass(frozen=True)
class StepFailure:
    """One failure of one step."""

    step: int | None  # None if it came before the first step.
    message: str
    findings: list[FindingRecord]
    failed_on: list[str]  # Empty unless the step ran for each of several nodes.

    def offenders(self, nodes: Collection[str]) -> set[str]:
        """Return those of the scenario's nodes that are at fault: all, unless the failure says which."""
        named = set(self.failed_on) or {each.node or "" for each in self.findings}
        return named if named and named <= set(nodes) else set(nodes)


class Failures:
    """One scenario's failures, in order."""

    def __init__(self, ledger: Ledger) -> None:
        self.latest: AssertionError | None = None
        self.survived: AssertionError | None = None  # The latest after which the scenario went on.
        self._ledger = ledger
        self.all: list[StepFailure] = []

    def add(self, step: int | None, error: AssertionError, preface: str = "") -> StepFailure:
        message = str(error).strip()
        by_node = error.messages if isinstance(error, FailedOnNodes) else {}
        findings = [
            FindingRecord(kind=finding.kind, text=finding.text, node=finding.node or node or None)
            for node, told in (by_node or {"": message}).items()
            for finding in self._ledger.findings_behind(told)
        ]
        self.latest = error
        self.all.append(StepFailure(step, preface + message, findings, list(by_node)))
        return self.all[-1]

    @property
    def message(self) -> str:
        """What they say, latest first, since only that one can lack a waiver."""
        by_step = groupby(self.all[::-1][:MOST_FAILURES], lambda each: each.step)
        return "\n\nBefore that:\n".join("\n\n".join(each.message for each in alike) for _, alike in by_step)

    def describe(self, result: Result) -> None:
        result.reason = self.message
        result.findings = [finding for each in self.all for finding in each.findings]
        result.failed_on = list(dict.fromkeys(node for each in self.all for node in each.failed_on))
