"""Runs from start to report, against a server on loopback that has one node and nothing else."""

import os
import shlex
import signal
import subprocess
import sys
import tarfile
from xml.etree.ElementTree import fromstring

import pytest

from tests.command.bare_cluster import COMMANDS, NUMBERS, cluster, ran, report  # noqa: F401


@pytest.mark.parametrize("command", COMMANDS)
def test_ctrl_c_that_also_ends_the_reader_of_the_output_leaves_a_report(tmp_path, environment, team, command):
    (team / "own.feature").write_text("Feature: F\n Scenario: S\n  Then it waits\n Scenario: T\n  Then 1 is odd\n")
    words = [sys.executable, "-m", *command.split(), "mine"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(words, cwd=tmp_path, env=environment, text=True, process_group=0, **streams) as run:
        assert any("now waiting" in line for line in run.stdout)
        run.stdout.close()
        os.killpg(run.pid, signal.SIGINT)
    assert (run.returncode, (tmp_path / "cleaned").exists()) == (1, True)
    assert report(tmp_path)["problems"] == ["the run was interrupted"]
    assert ran(tmp_path) == [("S", "error"), ("T", "not-run")]


@pytest.mark.parametrize("command", COMMANDS)
def test_what_the_report_names_can_be_selected(fork, tmp_path, command):
    fork(*command.split(), "mine", "--name=own [1] Plain", "--name=own: Number <n> [1.2]")
    assert ran(tmp_path) == [("Plain", "passed"), ("Number 3", "passed")]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_printed_command_runs_the_failures_again(fork, tmp_path, team, command):
    german = NUMBERS.replace("Scenario Outline", "Szenariogrundriss").replace("Scenario", "Szenario")
    german = german.replace("Feature", "Funktion").replace("Then", "Dann").replace("Examples", "Beispiele")
    (team / "own.feature").write_text(german)
    (tmp_path / "behave.ini").write_text("[behave]\ndefault_tags = not @slow\n")
    lines = fork(*command.split(), "mine", "--lang=de", "--tags=@slow").stdout.splitlines()
    assert "  own [1.1] Number 2 (on one)  mine/own.feature:9" in lines
    assert ran(tmp_path) == [("Number 2", "failed"), ("Number 3", "passed")]
    fork(*shlex.split(lines[lines.index("Run the failures again:") + 1])[2:])
    assert ran(tmp_path) == [("Number 2", "failed")]


@pytest.mark.parametrize(
    ("arguments", "counts"),
    [
        (["mine", "--name=Plain"], {"tests": "1", "failures": "0", "errors": "0"}),
        (["mine"], {"tests": "3", "failures": "1", "errors": "0"}),
        (["mine", "-Dnodez=all"], {"tests": "2", "failures": "0", "errors": "2"}),
        (["mine", "-Dnodes=pool=none"], {"tests": "2", "failures": "0", "errors": "2"}),
        (["mine", "--jobs=0"], {"tests": "2", "failures": "0", "errors": "2"}),
        (["mine", "-D"], {"tests": "2", "failures": "0", "errors": "2"}),
    ],
    ids=["pass", "failure", "bad setting", "no node", "bad option", "option without a value"],
)
def test_sonobuoy_gets_results_however_the_run_ends(nodespec, tmp_path, arguments, counts):
    assert nodespec("sonobuoy", *arguments, SONOBUOY_RESULTS_DIR=str(tmp_path / "results")).returncode == 0
    with tarfile.open((tmp_path / "results/done").read_text()) as archive:
        assert {"junit.xml", "report.html", "report.json"} <= set(archive.getnames())
        assert counts.items() <= fromstring(archive.extractfile("junit.xml").read()).attrib.items()


def test_a_run_writes_its_metrics_and_keeps_the_latest_reports(nodespec, tmp_path):
    for _ in range(2):
        nodespec("run", "mine", "-Dmetrics_file=out.prom", "-Dkeep_reports=1")
    assert 'nodespec_run_verdict{verdict="fail"} 1' in (tmp_path / "out.prom").read_text()
    assert len(list(tmp_path.glob("reports/runs/2*"))) == 1


def test_a_workers_id_is_that_of_the_report_with_a_number(nodespec, tmp_path, team):
    (team / "steps/id.py").write_text(
        "from pathlib import Path\nfrom support.vocabulary import then\n"
        "then('it tells')(lambda context: Path('id').write_text(context.world.workspace.id))\n"
    )
    (team / "own.feature").write_text("Feature: F\n Scenario: S\n  Then it tells\n")
    nodespec("run", "mine", "--each-node")
    assert (tmp_path / "id").read_text() == f"{report(tmp_path)['run']}-1"
