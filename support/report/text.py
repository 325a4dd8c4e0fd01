"""Wording that every form of the report shares."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from support.cpu.cpulist import counted
from support.report.model import ExaminedRecord, Operator, Outcome, Report, Result

OUTCOMES: dict[Outcome, str] = {
    "failed": "failed",
    "error": "error",
    "known-fault": "known fault",
    "not-run": "not run",
    "passed": "passed",
}
NOT_APPLICABLE = "not applicable"
WAIVED = "waived"
NO_REASON = "No reason was recorded."

# Characters that control a terminal, that XML forbids, that UTF-8 cannot encode, or that reverse the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out control characters, other than tabs and line ends, as escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def size(amount: int) -> str:
    """Return a number of bytes as `512 KiB` or `1.9 GiB`."""
    power = min(max(amount.bit_length() - 1, 0) // 10, 4)
    return f"{round(amount / 1024**power, 1):g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def amount(number: float, unit: str = "") -> str:
    """Return a number as `14 µs`, `0.25%` or `1,200,000`."""
    digits = f"{number:,.0f}" if abs(number) >= 100_000 else f"{number:,.6g}"
    return f"{digits}{'' if unit in ('', '%') else ' '}{unit}"


def brief(number: float) -> str:
    """Return a round number for an axis: `500`, `10k`, `1M`."""
    power = min(int(math.log10(abs(number) or 1)) // 3, 4) if abs(number) >= 1000 else 0
    return f"{number / 1000**power:g}{('', 'k', 'M', 'G', 'T')[power]}"


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}".strip()


def who(operator: Operator) -> str:
    return f"{operator.user}, from {operator.login}" if operator.user else f"{operator.login} (a local login)"


def outcome_word(result: Result) -> str:
    return WAIVED if result.waivers else OUTCOMES[result.outcome] if result.applies else NOT_APPLICABLE


def waived_because(result: Result) -> str:
    return "\n".join(f"Waived until {each.expires}: {each.reason} ({each.location})" for each in result.waivers)


def some_names(names: list[str], most: int = 8) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def some_lines(lines: list[str], most: int, where: str) -> list[str]:
    return lines[:most] + [f"and {len(lines) - most} more, {where}"] * bool(lines[most:])


def examined(check: ExaminedRecord) -> str:
    """Describe a check: `Examined 2 for a pod that runs: pod a, pod b`."""
    unnamed = check.count - len(check.names)
    names = ", ".join(check.names) + (f" and {unnamed} more" if unnamed else "")
    return f"Examined {check.count} for {check.expected}" + (f": {names}" if check.names else "")


def gist(reason: str) -> str:
    """Return a reason's first paragraph: what was expected and found, without the drawing that follows."""
    return "\n".join(line.strip() for line in reason.strip().partition("\n\n")[0].splitlines())


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def label(result: Result) -> str:
    """Return the id and the case: `CPU-03 [2]`. With no id tag the id is `file: name`, and only the file is shown."""
    short = result.id.partition(": ")[0]
    return f"{short} [{result.case}]".strip() if result.case else short


def title(result: Result) -> str:
    return f"{label(result)} {result.name}".strip()


def tally(results: Iterable[Result]) -> str:
    """Count the outcomes that occur, worst first: `1 failed, 2 errors, 30 passed`."""
    counts = Counter(map(outcome_word, results))
    return ", ".join(
        counted(counts[word], word) if word in ("error", "known fault") else f"{counts[word]} {word}"
        for word in (*OUTCOMES.values(), WAIVED, NOT_APPLICABLE)
        if counts[word]
    )


def shortfalls(report: Report) -> list[str]:
    """Say what fails the run though it is no failure: nodes that were not judged, own scenarios that did not pass."""
    nodes: dict[str, list[str]] = {}
    for node, reason in report.not_judged.items():
        nodes.setdefault(reason, []).append(node)
    unproven = dict.fromkeys(f"{title(result)}: {outcome_word(result)}" for result in report.own_unproven)
    return [
        *(
            f"Not judged: {some_names(names, 50)}. {'Each' if names[1:] else 'It'} {why}"
            for why, names in nodes.items()
        ),
        *(f"Your own scenario did not pass. {each}" for each in unproven),
    ]


def headline(report: Report) -> str:
    return report.verdict.upper() if report.ran_anything else "NOTHING RAN"


def explanation(report: Report) -> str:
    """Return a sentence that says what the verdict means."""
    outcomes = {result.outcome for result in report.scenarios if not result.waivers}
    if not report.scenarios:
        return "No scenario ran." if report.problems else "No scenario ran: none was selected."
    if not report.ran_anything:
        return "No scenario ran, so this says nothing about the cluster."
    if failed := {result.own for result in report.scenarios if result.outcome == "failed" and not result.waivers}:
        return "A scenario of your own failed." if failed == {True} else "The cluster did not behave as specified."
    if "error" in outcomes:
        return "The suite could not find out how the cluster behaves in every scenario."
    if report.problems:
        return "No scenario failed, but the run itself had problems."
    if nodes := list(report.not_judged):
        return f"No scenario failed, but {some_names(nodes, 3)} {'were' if nodes[1:] else 'was'} not judged."
    if report.own_unproven:
        return "No scenario failed, but one of your own did not pass."
    if report.verdict == "partial":
        return "Nothing failed unexpectedly, but not everything selected was shown to work."
    if any(result.waivers for result in report.scenarios):
        return "Every selected scenario that applies passed, or is waived."
    if not all(result.applies for result in report.scenarios):
        return "Every selected scenario that applies passed."
    return "Every selected scenario passed."
