"""The Containerfile, the chart and the examples agree with the source."""

import json
import re
import shlex

import pytest
import yaml

from lab.build import debian, runner
from nodespec import ROOT, behave_loader, cli
from nodespec.in_cluster import chart_schema, roles
from support.catalog import load_settings
from support.version import VERSION


def test_the_lab_builds_the_containerfiles_image():
    text = (ROOT / "Containerfile").read_text()
    last = dict(line.split(" ", 1) for line in text.rpartition("\nFROM ")[2].splitlines()[1:])
    assert {
        "User": last["USER"],
        "Env": [runner.SEARCH_PATH, *last["ENV"].split()],
        "WorkingDir": last["WORKDIR"],
        "Entrypoint": json.loads(last["ENTRYPOINT"]),
    } == runner.CONFIG
    assert f"debian:{debian.SUITE}-slim" in text and f"--no-install-recommends {' '.join(runner.PACKAGES)} " in text


def test_the_charts_roles_are_current():
    assert roles.CHART_FILE.read_text() == roles.render_for_chart(), "run `make docs`"


def test_the_charts_schema_is_current():
    assert chart_schema.CHART_FILE.read_text() == chart_schema.render(), "run `make docs`"


def test_the_chart_has_the_suites_version():
    assert yaml.safe_load((ROOT / "deploy/chart/Chart.yaml").read_text())["version"] == VERSION


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/ci/*")), ids=lambda path: path.name)
def test_an_example_for_ci_has_a_valid_command(example):
    assert yaml.safe_load(example.read_text())
    args = cli.parse(shlex.split(re.search("python3 -m nodespec (.*)", example.read_text())[1]))
    assert load_settings(behave_loader.configure(args.behave_arguments).userdata, {}).namespace == "nodespec-audit"
