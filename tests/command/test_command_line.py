import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from nodespec import ROOT, cli
from nodespec.commands.run import own_arguments
from support.catalog import Settings
from support.version import VERSION

REPORT = ROOT / "tests/report/format-1.json"


@pytest.mark.parametrize("command", ["", "run", "doctor", "clean", "images", "compare", "lab", "lab up"])
def test_help_has_examples(command, capsys):
    with pytest.raises(SystemExit) as ending:
        cli.parse([*command.split(), "--help"])
    assert ending.value.code == 0
    assert f"nodespec {command}" in capsys.readouterr().out.partition("examples:")[2]


def test_version(nodespec):
    assert nodespec("--version").stdout == f"nodespec {VERSION}\n"


@pytest.mark.parametrize("arguments", ["nodespec --help", "nodespec run --dry-run", "behave --dry-run"])
def test_without_a_run_the_kubernetes_client_is_not_imported(arguments):
    command = [sys.executable, "-X", "importtime", "-m", *arguments.split()]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "support" in modules
    assert "kubernetes" not in modules


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required: COMMAND"),
        ("rnu", "invalid choice"),
        ("run --jobs 0", "expected a number from 1"),
        ("run --jbos 2", "unrecognized arguments: --jbos"),
        ("run -f nonsense", "nonsense"),
        ("run --tags=@smoek", "@smoke"),
        ("run --tags=(@smoke", "Unclosed"),
        ("run --name (", "not a regular expression"),
        ("run missing.feature:3", "no feature file or folder missing.feature"),
        ("run --nodes 3", "needs --lab"),
        ("run --jobs 2 -f json", "need one process"),
        ("run --lab -D context=production", "lab only"),
        ("run --lab --nodes 0", "--nodes must be at least 1"),
        ("run", "no kubeconfig"),
        ("run --each-node", "no kubeconfig"),
        ("doctor", "no kubeconfig"),
        ("explore --minutes 0", "expected a number from 1"),
        ("explore --seed=-1", "expected a whole number"),
        ("explore --cores 4", "needs --lab"),
        ("explore --lab -D context=production", "lab only"),
        ("explore -D keep_failed=yes", "leave it out"),
        ("explore --tags=@smoke", "unrecognized arguments"),
        ("explore", "no kubeconfig"),
        ("clean", "no kubeconfig"),
        ("clean now", "unrecognized arguments: now"),
        ("images -D registy=x", "registry"),
        ("lab status -D registy=x", "registry"),
        ("compare a b", "Cannot read a"),
    ],
)
def test_bad_input_gets_one_message(nodespec, arguments, message):
    done = nodespec(*arguments.split())
    assert message in done.stderr
    assert (done.returncode, done.stderr.count("nodespec: "), done.stderr.startswith("nodespec: ")) == (2, 1, True)
    assert "Traceback" not in done.stdout + done.stderr


def test_images_follow_the_mirror(nodespec):
    assert nodespec("images").stdout.split() == list(Settings().images().values())
    mirrored = nodespec("images", "-D", "registry=mirror.test").stdout.split()
    assert [image.partition("/")[0] for image in mirrored] == ["mirror.test"] * len(Settings().images())


def test_compare_exits_1_on_a_regression(nodespec, tmp_path):
    report = json.loads(REPORT.read_text())
    next(each for each in report["scenarios"] if each["outcome"] == "passed")["outcome"] = "not-run"
    (tmp_path / "new.json").write_text(json.dumps(report))
    assert nodespec("compare", str(REPORT), str(REPORT)).returncode == 0
    assert nodespec("compare", str(REPORT), "new.json").returncode == 1


def test_the_rerun_command_keeps_where_and_how_and_drops_the_selection():
    args = cli.parse(["run", "--lab", "--nodes", "1", "--pull", "-j", "all", "--tags", "@smoke", "--each-node"])
    assert args.behave_arguments == ["--tags", "@smoke"]
    assert own_arguments(args) == ["--lab", "--nodes=1", "--pull", "--jobs=all", "--each-node"]


def test_our_features_can_be_named_from_any_folder_and_each_runs_once(nodespec):
    paths = ["features/cpu_manager/restarts.feature", "features/audit", "features/cpu_manager/restarts.feature"]
    done = nodespec("run", "--dry-run", "-f", "json", "--no-summary", *paths)
    names = [feature["name"] for feature in json.loads(done.stdout)]
    assert len(names) == len(set(names)) > 1


@pytest.mark.parametrize("path", ["mine", "mine/deep/own.feature:2"])
def test_a_teams_features_get_our_steps_and_their_own(nodespec, tmp_path, path):
    write(
        tmp_path / "mine/deep/own.feature", "Feature: F\n Scenario: S\n  Given the static memory manager\n  Then mine"
    )
    assert "no such step: mine" in nodespec("run", "--dry-run", path).stderr
    write(tmp_path / "mine/steps/own.py", "@then('mine')\ndef mine(context): ...")
    assert nodespec("run", "--dry-run", path).returncode == 0


@pytest.mark.parametrize(("file", "message"), [("own.feature", "own.feature"), ("steps/own.py", "SyntaxError")])
def test_a_teams_broken_file_is_named(nodespec, tmp_path, file, message):
    write(tmp_path / "mine/good.feature", "Feature: F\n Scenario: S\n  Given the static memory manager")
    write(tmp_path / "mine" / file, "neither Gherkin nor Python")
    done = nodespec("run", "mine")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr


def test_make_passes_on_what_the_user_typed_as_it_is(tmp_path):
    write(tmp_path / ".venv/bin/nodespec", '#!/bin/sh\nprintf "%s\\n" "$@"\n').chmod(0o755)
    text = "not @a $(words b) \"c\" 'd' `echo e` $HOME; *"
    command = ["make", "-s", "-f", ROOT / "Makefile", "-o", ".venv/.ready", "acceptance", f"TAGS={text}", "PULL=1"]
    output = subprocess.check_output([*command, "BINARIES=a b"], cwd=tmp_path, env={"PATH": os.defpath}, text=True)
    assert output.splitlines() == ["run", "--lab", "--jobs=all", "--binaries=a b", "--pull", f"--tags={text}"]


def write(file: Path, text: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file
