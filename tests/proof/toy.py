"""A small checkout with slow tests of its own, which are quick."""

import os
import subprocess
import sys
from pathlib import Path

FILES = {
    ".gitignore": "__pycache__/\n",
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\naddopts = "--import-mode=importlib"\n',
    **{f"tests/proof/{name}": Path(__file__).with_name(name).read_text() for name in ("record.py", "surroundings.py")},
    "README.md": "A toy.\n",
    "lab/node/kubelet.yaml": "cpuManagerPolicy: static\n",
    "chart/values.yaml": "shards: 1\n",
    "toy/probes/cgroups.sh": "cat cpuset.cpus\n",
    "toy/probes/unsent.sh": "cat cpu.max\n",
    "toy/checks.py": '''\
"""Checks."""
from pathlib import Path

LIMIT = 4
UNREAD = 5
PROBES = Path(__file__).with_name("probes")

def within(count):
    """Compare."""
    return count <= LIMIT  # Inclusive.

def never_called():
    return UNREAD

def probe():
    return (PROBES / "cgroups.sh").read_text()

def in_a_thread():
    return "thread"

def before_the_kill():
    return "killed"

def after_an_interrupt():
    return "interrupted"

def for_a_fixture():
    return "fixture"
''',
    "toy/run.py": """\
import os, signal, subprocess, sys, threading
from toy import checks

def worker():
    subprocess.run([sys.executable, "-m", "toy.run", "thread"], check=True)

def thread():
    threading.Thread(target=checks.in_a_thread).start()

def die():
    checks.before_the_kill()
    os.kill(os.getpid(), signal.SIGKILL)

def digest():
    from nodespec import fingerprint
    fingerprint._contents([checks.PROBES / "unsent.sh"])

def nothing():
    pass

def interrupt():
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for _ in range(30):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.001)
            while True:
                nothing()
        except KeyboardInterrupt:
            pass
    checks.after_an_interrupt()

eval(sys.argv[1])()
""",
    "features/fits.feature": "Feature: Fits\n  Scenario: Three\n    Then 3 fit\n",
    "features/other.feature": "Feature: Other\n  Scenario: Two\n    Then 2 fit\n",
    "features/steps/steps.py": """\
from behave import then
from toy import checks

@then("{count:d} fit")
def fit(context, count):
    assert checks.within(count)

@then("nobody says this")
def unsaid(context):
    assert "unsaid"
""",
    "tests/chaos/test_toy.py": """\
import os, shutil, subprocess, sys
import pytest
from lab import cache
from tests.proof import hints

SHAPE = "--nodes=1"

def python(*arguments):
    return subprocess.run([sys.executable, "-m", *arguments]).returncode

def build(folder):
    (folder / "tree/toy").mkdir(parents=True)
    subprocess.run(["tar", "-cf", folder / "layer.tar", "-C", folder / "tree", "."], check=True)
    shutil.rmtree(folder / "tree")

@pytest.fixture(scope="class")
def lab():
    hints.note_lab([SHAPE])
    cache.folder("debian", [], build)
    assert python("toy.run", "checks.for_a_fixture") == 0

def test_feature():
    assert python("behave", "features/fits.feature") == 0

def test_probe():
    assert python("toy.run", "checks.probe") == python("toy.run", "digest") == 0

def test_worker():
    assert python("toy.run", "worker") == 0

def test_kill():
    assert python("toy.run", "die") == -9

def test_interrupt():
    assert python("toy.run", "interrupt") == 0

def test_images():
    if not os.environ.get("LAB_IMAGES"):
        pytest.skip("no images")

@pytest.mark.usefixtures("lab")
class TestOnLab:
    def test_first(self):
        pass

    def test_chart(self):
        subprocess.run(["ls", "--", "chart"], check=True)
""",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    return root


def variables(home):
    return {"XDG_STATE_HOME": str(home / "state"), "XDG_CACHE_HOME": str(home / "cache"), "LAB_IMAGES": ""}


def start(root, *arguments):
    """`make proof` in this checkout, with a record and a cache beside it."""
    return subprocess.Popen(
        [sys.executable, "-m", "tests.proof", *(arguments or ["tests"])],
        cwd=root,
        env=os.environ | variables(root.parent) | {"TMPDIR": str(root.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def prove(root, *arguments):
    process = start(root, *arguments)
    output, _ = process.communicate()
    return process.returncode, output
