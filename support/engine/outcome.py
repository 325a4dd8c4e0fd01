"""A scenario's outcome, and what its matchers examined and found."""

from collections.abc import Sequence

from support.errors import INTERRUPTED, SuiteError
from support.findings import Ledger
from support.report.model import ExaminedRecord, FindingRecord, Outcome, StepRecord

MOST_NAMES = 50


def outcome_of(
    steps: Sequence[StepRecord], not_run: str | None, error: BaseException | None, skip_reason: str | None = None
) -> tuple[Outcome, str | None]:
    """Return the outcome and its reason. A scenario has passed only if it has steps and every one has passed."""
    if isinstance(error, AssertionError):
        return "failed", str(error).strip()
    if isinstance(error, KeyboardInterrupt):
        return "error", INTERRUPTED
    if error:
        return "error", str(error) if isinstance(error, SuiteError) else f"{type(error).__name__}: {error}"
    if not_run is not None:
        return "not-run", not_run
    if not steps:
        return "error", "the scenario has no steps"
    for step in steps:
        if step.status != "passed":
            why = f": {skip_reason}" if skip_reason else ""
            return "not-run", f'the scenario was skipped at "{step.keyword} {step.text}"{why}'
    return "passed", None


def examined_in(ledger: Ledger) -> list[ExaminedRecord]:
    return [
        ExaminedRecord(expected=expected, count=len(names), names=[name for name in names if name][:MOST_NAMES])
        for expected, names in ledger.examined().items()
    ]


def findings_behind(ledger: Ledger, message: str) -> list[FindingRecord]:
    return [FindingRecord(kind=each.kind, text=each.text, node=each.node) for each in ledger.findings_behind(message)]
