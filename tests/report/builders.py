"""Plain values for the tests of reports."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from support.cpu.picture import CpuMap
from support.findings import Measurement, Observed
from support.report.junit import junit_pieces
from support.report.model import (
    EarlierRun,
    Heading,
    NodeRecord,
    Operator,
    Outcome,
    Provenance,
    Report,
    Result,
    StepRecord,
)
from support.report.page import html_pieces

# Made-up results in format 1. Reports that people have kept look like this, so it is never regenerated.
SAMPLE = Path(__file__).parent / "format-1.json"


def result(outcome: Outcome = "passed", **fields: Any) -> Result:
    defaults = {
        "id": "CPU-01",
        "case": "",
        "name": "Pinning",
        "location": "features/cpu.feature:7",
        "node": None if outcome == "not-run" else "worker-1",
    }
    return Result(outcome=outcome, **defaults | fields)


def node(name: str, **fields: Any) -> NodeRecord:
    defaults = {
        "versions": {"kubelet": "v1.33.1"},
        "hardware": {"CPUs": "8"},
        "kubelet": {"policy": "static"},
    }
    return NodeRecord(name=name, **defaults | fields)


def report(*results: Result, **fields: Any) -> Report:
    defaults = {"run": "abc123", "started": datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)}
    return Report(scenarios=list(results), **defaults | fields)


def fleet(*outcomes: Outcome) -> Report:
    """One scenario on as many like nodes as there are outcomes."""
    names = [f"worker-{number}" for number in range(1, len(outcomes) + 1)]
    results = [result(outcome, node=name) for outcome, name in zip(outcomes, names, strict=True)]
    return report(*results, nodes=[node(name) for name in names])


def latency(number: float, most: float = 20, **fields: Any) -> Observed:
    measurement = Measurement(number, "µs", most=most, histogram=((1, 900_000), (2, 4100), (number, 1)))
    return Observed("Max", f"{number} µs", f"at most {most}", measurement=measurement, wrong=number > most, **fields)


def observing(*values: Observed) -> Report:
    """A fleet whose nodes have one of these values each, and fail if it is wrong."""
    run = fleet(*("failed" if each.wrong else "passed" for each in values))
    for each, value in zip(run.scenarios, values, strict=True):
        each.observed = [value]
    return run


def saying_everywhere(text: str) -> Report:
    """A report with the same text in every field that takes any."""
    facts = {text: text}
    heading = Heading(name=text, description=text)
    failure = result(
        "failed",
        **dict.fromkeys(("id", "case", "name", "reason", "node", "location"), text),
        tags=[text, f"{text}!"],
        feature=heading,
        rule=heading,
        steps=[StepRecord(keyword=text, text=text, table=[[text], [text]], status="failed")],
        notes=[text],
        observed=[Observed(text, text, text, text, Measurement(1, text, 0, 2, ((1, 1),)))],
        kubelet=facts,
        cpu_map=CpuMap(cores={0: [[0]]}, reserved=[], holders={text: [0]}),
        evidence=facts,
    )
    operator = Operator(user=text, login=text)
    return report(
        failure,
        provenance=Provenance(
            operator=operator,
            resumed=[EarlierRun(run=text, started=datetime(2026, 3, 4, tzinfo=UTC), operator=operator)],
            **dict.fromkeys(("command", "bundle"), text),
            **dict.fromkeys(("shard_users", "unselected"), (text,)),
            **dict.fromkeys(("selection", "settings", "defaults", "files"), facts),
        ),
        **dict.fromkeys(("run", "context", "server"), text),
        versions=facts,
        images=facts,
        nodes=[node(text, versions=facts, hardware=facts, kubelet=facts)],
        untested=[{"description": text, "count": 1, "example": text}],
        timings={text: 1},
        problems=[text],
    )


def render_html(report: Report) -> str:
    return "".join(html_pieces(report))


def render_junit(report: Report) -> str:
    return "".join(junit_pieces(report))
