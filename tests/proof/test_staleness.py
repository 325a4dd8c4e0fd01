"""A change makes stale just the results that depend on it."""

import re
import shutil
from dataclasses import replace

import pytest

from nodespec import ROOT
from tests.proof import record, toy
from tests.proof.__main__ import review, sessions

MODULE = "tests/chaos/test_toy.py"
ON_LAB = {"TestOnLab::test_first", "TestOnLab::test_chart"}
WITH_CHECKS = {"test_feature", "test_probe", "test_worker", "test_kill", "test_interrupt", *ON_LAB}
ALL = {*WITH_CHECKS, "test_images"}
CHECKS, STEPS = "toy/checks.py", "features/steps/steps.py"


@pytest.fixture(scope="module")
def proved(tmp_path_factory):
    root = toy.write(tmp_path_factory.mktemp("proved") / "checkout", toy.FILES)
    code, output = toy.prove(root)
    assert code == 0 and "7 of 8 proved, 0 stale\n     1 not proved. Skipped: no images" in output, output
    return root


@pytest.fixture
def checkout(proved, tmp_path, monkeypatch):
    """A copy of the checkout, which shares its record."""
    for name, value in toy.variables(proved.parent).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(toy.write(tmp_path / "copy", toy.FILES))
    return tmp_path / "copy"


def stale():
    return {test.partition("::")[2] for test in review([f"{MODULE}::{test}" for test in ALL])[1]}


def test_after_no_change_nothing_runs(proved):
    assert toy.prove(proved) == (0, "proof: 7 of 8 proved, 0 stale\n     1 not proved. Skipped: no images\n")


EDITS = {
    "a function": (CHECKS, "<=", "<", {"test_feature"}),
    "a function that a worker's thread ran": (CHECKS, '"thread"', "1", {"test_worker"}),
    "a function that a killed process ran": (CHECKS, '"killed"', "1", {"test_kill"}),
    "a function that ran after Ctrl-C": (CHECKS, '"interrupted"', "1", {"test_interrupt"}),
    "a function that a shared fixture ran": (CHECKS, '"fixture"', "1", ON_LAB),
    "a function that is gone": (CHECKS, "def probe", "def other", {"test_probe"}),
    "a function that hides another": (CHECKS, "def never_called", "def probe", {"test_probe"}),
    "a constant": (CHECKS, "LIMIT = 4", "LIMIT = 2", {"test_feature"}),
    "other module-level code": (CHECKS, '"probes"', '"scripts"', WITH_CHECKS),
    "a syntax error": (CHECKS, "return UNREAD", "return (", WITH_CHECKS),
    "a step": (STEPS, "assert checks", "assert not checks", {"test_feature"}),
    "another step's phrase": (STEPS, "nobody says this", "3 fit", {"test_feature"}),
    "a probe": ("toy/probes/cgroups.sh", "cpus", "mems", {"test_probe"}),
    "a feature": ("features/fits.feature", "3", "5", {"test_feature"}),
    "the lab's shape": (MODULE, "--nodes=1", "--nodes=2", ON_LAB),
    "the lab's source": ("lab/node/kubelet.yaml", "static", "none", ON_LAB),
    "a file that another program reads": ("chart/values.yaml", "1", "2", {"TestOnLab::test_chart"}),
    "a test": (MODULE, "== -9", "!= 0", {"test_kill"}),
    "pytest's configuration": ("pyproject.toml", '"."', '".", "toy"', ALL),
    "make proof itself": ("tests/proof/surroundings.py", "/dev/kvm", "/dev/other", ALL),
    "a function that nothing ran": (CHECKS, "return UNREAD", "return 0", set()),
    "a constant that nothing read": (CHECKS, "UNREAD = 5", "UNREAD = 6", set()),
    "a new function and constant": (CHECKS, "LIMIT = 4", "LIMIT = 4\nNEW = 1\ndef new():\n    return NEW", set()),
    "a step that nothing ran": (STEPS, '"unsaid"', "0", set()),
    "a comment": (CHECKS, "Inclusive", "Up to it", set()),
    "a docstring": (CHECKS, "Compare.", "Tell whether they fit.", set()),
    "a probe that nothing sent": ("toy/probes/unsent.sh", "max", "stat", set()),
    "a feature that nothing read": ("features/other.feature", "2", "1", set()),
    "a page": ("README.md", "toy", "model", set()),
}


@pytest.mark.parametrize(("path", "old", "new", "expected"), EDITS.values(), ids=EDITS)
def test_an_edit_of(checkout, path, old, new, expected):
    assert stale() == set()
    assert old in toy.FILES[path]
    (checkout / path).write_text(toy.FILES[path].replace(old, new))
    assert stale() == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("features/steps/more.py", {"test_feature"}),
        ("features/environment.py", {"test_feature"}),
        ("tests/chaos/conftest.py", ALL),
        ("behave.ini", ALL),
        ("chart/more.yaml", {"TestOnLab::test_chart"}),
        ("toy/unused.py", set()),
        ("tests/chaos/test_more.py", set()),
        ("CHANGELOG.md", set()),
    ],
)
def test_a_new_file(checkout, path, expected):
    (checkout / path).write_text("")
    assert stale() == expected


@pytest.mark.parametrize(("path", "expected"), [("toy/probes/cgroups.sh", {"test_probe"}), (CHECKS, WITH_CHECKS)])
def test_a_file_that_is_gone(checkout, path, expected):
    (checkout / path).unlink()
    assert stale() == expected


def test_a_build_of_the_lab_that_was_made_again(checkout, proved, tmp_path, monkeypatch):
    shutil.copytree(proved.parent / "cache", tmp_path / "cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert stale() == ON_LAB


def test_a_skipped_test_runs_once_it_has_what_it_lacked(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_IMAGES", str(tmp_path))
    assert stale() == {"test_images"}


def test_other_packages_or_a_broken_record(checkout, proved, tmp_path, monkeypatch):
    shutil.copytree(proved.parent / "state", tmp_path / "state")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    kept = record.load(f"{MODULE}::test_kill")
    record.save(replace(kept, machine=kept.machine | {"the Python packages": "others"}))
    assert stale() == {"test_kill"}
    for file in (tmp_path / "state/nodespec/proofs").iterdir():
        file.write_text(file.read_text()[:100])
    assert stale() == ALL


def test_each_suite_has_a_session_in_which_one_shape_follows_another(checkout):
    kept = record.load(f"{MODULE}::TestOnLab::test_first")
    assert kept.labs == ["--nodes=1"]
    default = replace(kept, labs=[""])
    records = {"a/x.py::new": None, "a/x.py::one": kept, "a/y.py::two": default, "a/z.py::one": kept, "b/x.py::t": kept}
    expected = [["a/y.py::two", "a/x.py::one", "a/z.py::one", "a/x.py::new"], ["b/x.py::t"]]
    assert sessions(list(records), records) == expected


def test_the_product_reads_no_docstring_and_no_constant_without_naming_it():
    reflection = re.compile(r"__doc__|getdoc\(|getmembers\(|getsource\(|\bglobals\(\)")
    sources = [file for folder in ("nodespec", "support", "features") for file in (ROOT / folder).rglob("*.py")]
    assert [str(file) for file in sources if reflection.search(file.read_text())] == []
