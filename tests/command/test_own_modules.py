"""A user's steps import their own `support` and `lab`, beside the documented names of the suite's."""

import pytest

STEPS = """
from lab.errors import LabError
from support.api import then
{imports}

@then(f"the host is {{HOST}}")
def host_is(context): ...
"""
HOST = "HOST = 'rack-1'"


@pytest.fixture
def dry_run(tmp_path, nodespec):
    def run(imports, files):
        feature = "Feature: F\n  Scenario: S\n    Then the host is rack-1\n"
        for name, text in {
            "mine/a.feature": feature,
            "mine/steps/a.py": STEPS.format(imports=imports),
            **files,
        }.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return nodespec("run", "--dry-run", "mine")

    return run


@pytest.mark.parametrize(
    ("imports", "files"),
    [
        ("from support.helpers import HOST", {"mine/steps/support/helpers.py": HOST}),
        (
            "from support import HOST",
            {"mine/support/__init__.py": "from . import helpers\nHOST = helpers.HOST", "mine/support/helpers.py": HOST},
        ),
        ("import lab\nHOST = lab.HOST", {"lab.py": HOST}),
        ("from lab import *", {"lab/__init__.py": HOST}),
        (HOST, {"lab.py": "raise SystemExit('a script that no step uses')", "support/settings.py": ""}),
    ],
)
def test_they_load(dry_run, imports, files):
    finished = dry_run(imports, files)
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.mark.parametrize(
    ("imports", "files", "name"),
    [
        ("from support.settings import HOST", {"support/settings.py": HOST}, "support.settings"),
        ("from lab import shell", {"mine/lab.py": "def shell(): ..."}, "lab.shell"),
    ],
)
def test_a_name_that_both_have_is_refused(dry_run, imports, files, name):
    finished = dry_run(imports, files)
    assert finished.returncode == 2
    assert f"and nodespec have {name}: rename yours" in " ".join(finished.stderr.split())
