import shlex
from collections.abc import Callable
from pathlib import Path

import pytest

from support.report.files import load
from support.report.model import Report
from support.report.terminal import print_verdict
from tests.report.builders import SAMPLE, fleet, report, result, saying_everywhere

Printed = Callable[[Report], str]


@pytest.fixture
def printed(capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch) -> Printed:
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("COLUMNS", "40")

    def run(given: Report) -> str:
        print_verdict(given, Path("reports"), ["behave", "-D", "nodes=a in (b)"])
        return capsys.readouterr().out

    return run


def test_the_last_line_counts_errors_as_failed_and_known_faults_as_skipped(printed: Printed) -> None:
    assert printed(load(SAMPLE)).splitlines()[-1] == "2 passed, 2 failed, 2 skipped"


def test_every_reason_is_printed_unwrapped(printed: Printed) -> None:
    sample = load(SAMPLE)
    output = printed(sample)
    lines = [line for it in sample.scenarios for line in (it.reason or "").splitlines()]
    assert lines and all(line in output for line in lines)
    assert "12 nodes like batch-1" in output
    assert "Time: 1 min 34 s (kubelet restarts 41.0 s, pods 37.5 s, clean-up 9.2 s)" in output


@pytest.mark.parametrize("outcome", ["failed", "not-run"])
def test_a_shared_reason_is_given_once(printed: Printed, outcome: str) -> None:
    output = printed(report(*(result(outcome, id=name, reason="No NFD.") for name in ("NFD-01", "NFD-02"))))
    assert output.count("No NFD.") == 1
    assert "NFD-01" in output and "NFD-02" in output


def test_the_rerun_command_has_each_failure_once_in_order(printed: Printed) -> None:
    lines = printed(
        report(
            result("failed", location="my features/a.feature:10"),
            result("failed", location="my features/a.feature:10", node="worker-2"),
            result("error", location="my features/a.feature:9"),
            result("known-fault", location="my features/a.feature:20"),
        )
    ).splitlines()
    command = shlex.split(lines[lines.index("Run the failures again:") + 1])
    assert command == [
        "behave",
        "-D",
        "nodes=a in (b)",
        "my features/a.feature:9",
        "my features/a.feature:10",
    ]


def test_text_is_neither_markup_nor_an_escape_sequence(printed: Printed) -> None:
    output = printed(saying_everywhere("[/bold] :smile: \x1b[2J"))
    assert r"[/bold] :smile: \x1b[2J" in output
    assert "\x1b" not in output


@pytest.mark.parametrize("empty", [report(), report(result("not-run"))])
def test_a_run_without_scenarios_says_so(printed: Printed, empty: Report) -> None:
    output = printed(empty)
    assert "No scenario ran" in output
    assert "PARTIAL" not in output and "again" not in output


def test_the_odd_one_out_is_named(printed: Printed) -> None:
    output = printed(fleet("passed", "failed", "passed"))
    assert "Odd one out: worker-2\n  CPU-01 Pinning: failed here; passed on 2 of 3 nodes" in output
