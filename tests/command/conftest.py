import os
import subprocess
import sys
from functools import partial

import pytest

from nodespec import ROOT
from tests.command import forked


@pytest.fixture
def environment(tmp_path):
    """No cluster and no lab."""
    home = {"HOME": str(tmp_path), "KUBECONFIG": str(tmp_path / "kubeconfig")}
    return {"PATH": os.defpath, "PYTHONPATH": str(ROOT), **home}


@pytest.fixture
def start(tmp_path, environment):
    """Runs `python -m` in an empty folder."""

    def run(*arguments, **variables):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True)

    return run


@pytest.fixture
def fork(tmp_path, environment):
    """Like `start`, but forked. What happens as Python starts or exits needs `start`."""
    return lambda *arguments, **variables: forked.run(arguments, tmp_path, environment | variables)


@pytest.fixture
def nodespec(tmp_path, environment):
    return lambda *arguments, **variables: forked.run(("nodespec", *arguments), tmp_path, environment | variables)


@pytest.fixture
def behave(fork):
    return partial(fork, "behave")


@pytest.fixture
def team(tmp_path):
    """The folder mine/, for features that both commands can run with our hooks and steps."""
    (tmp_path / "mine/steps").mkdir(parents=True)
    (tmp_path / "mine/environment.py").write_text(
        "from behave.runner_util import exec_file, load_step_modules\n"
        f"exec_file({str(ROOT / 'environment.py')!r}, globals())\n"
        f"load_step_modules([{str(ROOT / 'features/steps')!r}])\n"
    )
    return tmp_path / "mine"
