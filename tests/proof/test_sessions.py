"""What `make proof` keeps when tests fail, when it is stopped, and when files change under it."""

import signal

import pytest

from tests.proof import toy

MODULE = "tests/faults/test_toy.py"
# Each test notes that it ran. Whatever lies beside the checkout is no dependency.
HEAD = """\
import os, time
from pathlib import Path
import pytest

@pytest.fixture(autouse=True)
def noted(request):
    with open("../ran", "a") as file:
        print(request.node.name, file=file)
"""


def checkout(tmp_path, tests, **files):
    basics = {name: toy.FILES[name] for name in (".gitignore", "pyproject.toml")}
    return toy.write(tmp_path / "checkout", {**basics, MODULE: HEAD + tests, **files})


def stale(root):
    code, output = toy.prove(root, "tests", "--list")
    assert code == 1
    return [line.partition("::")[2].partition(": ")[0] for line in output.splitlines() if "::" in line]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_it_goes_on_from_where_it_was_stopped(tmp_path, stop):
    tests = f"""
def test_first(): pass
def test_second():
    if Path("../ran").read_text().count("second") == 1:
        os.kill(os.getppid(), {stop.value})
        time.sleep(3600)
def test_third(): pass
"""
    root = checkout(tmp_path, tests)
    assert toy.prove(root)[0] != 0  # The output ends only once the session has ended too.
    code, output = toy.prove(root)
    assert code == 0, output
    assert (tmp_path / "ran").read_text().split() == ["test_first", "test_second", "test_second", "test_third"]


def test_no_failure_counts_nor_a_pass_whose_fixture_failed_at_its_end(tmp_path):
    tests = """
@pytest.fixture(scope="module")
def untidy():
    yield
    assert False
def test_passes(): pass
def test_fails(): assert False
def test_shares(untidy): pass
def test_last(): pass
"""
    root = checkout(tmp_path, tests)
    assert toy.prove(root)[0] == 1
    assert stale(root) == ["test_fails", "test_shares", "test_last"]


def test_a_file_that_changes_during_a_test_voids_it_even_if_it_changes_back(tmp_path):
    tests = """
def test_first(): pass
def test_edited():
    Path("probe.sh").write_text("other")
    Path("probe.sh").write_text("same")
def test_later(): pass
"""
    root = checkout(tmp_path, tests, **{"probe.sh": "same"})
    code, output = toy.prove(root)
    assert code == 1 and "probe.sh has changed during the run" in output
    assert stale(root) == ["test_edited", "test_later"]


def test_a_folder_that_tar_packs_counts_and_no_test_of_another_folder_inherits_it(tmp_path):
    packs = 'import subprocess\ndef test_packs(): subprocess.run(["tar", "-cf", "../layer.tar", "-C", "src", "."])\n'
    files = {"tests/faults/image/test_image.py": packs, "src/check.py": "", "other.txt": ""}
    root = checkout(tmp_path, "def test_after(): pass\n", **files)
    assert toy.prove(root)[0] == 0
    (root / "other.txt").write_text("edited")
    assert toy.prove(root, "tests", "--list")[0] == 0
    (root / "src/check.py").write_text("# A comment.")
    assert stale(root) == ["test_packs"]


def test_a_script_that_is_run_by_its_path_starts_and_counts(tmp_path):
    tests = 'import subprocess, sys\ndef test_script(): subprocess.run([sys.executable, "hook.py"], check=True)\n'
    root = checkout(tmp_path, tests, **{"hook.py": "def built():\n    return 1\nbuilt()\n"})
    assert toy.prove(root)[0] == 0
    (root / "hook.py").write_text("def built():\n    return 2\nbuilt()\n")
    assert stale(root) == ["test_script"]
