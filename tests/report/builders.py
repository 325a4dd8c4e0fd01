"""Plain values for the tests of reports."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from support.cpu.picture import CpuMap
from support.report.junit import junit_pieces
from support.report.model import Heading, NodeRecord, Outcome, Report, Result, StepRecord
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
        kubelet=facts,
        cpu_map=CpuMap(cores={0: [[0]]}, reserved=[], holders={text: [0]}),
        evidence=facts,
    )
    return report(
        failure,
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
