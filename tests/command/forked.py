"""`python -m` in a fork of a process that has imported the suite already, which saves most of each start."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload([__name__, "pytest", "nodespec.cli", "tests.command.warm_up"])


def run(arguments, folder, variables):
    with tempfile.TemporaryDirectory() as name:
        streams = Path(name, "stdout"), Path(name, "stderr")
        process = FORKS.Process(target=_command, args=(arguments, folder, variables, streams))
        process.start()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, *(each.read_text() for each in streams))


def _command(arguments, folder, variables, streams):
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    module, *sys.argv[1:] = map(str, arguments)
    sys.modules.pop(f"{module}.__main__", None)  # Or else runpy warns.
    runpy.run_module(module, run_name="__main__", alter_sys=True)
