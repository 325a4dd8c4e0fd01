"""Runs of the suite, started as a user starts them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

from tests.onlab.tools import until

ROOT = Path(__file__).resolve().parents[2]
SEED = int(os.environ.get("CHAOS_SEED", "1"))


def only(node):
    return f"-Dnodes=kubernetes.io/hostname={node}"


class Command:
    """`behave ...` or `nodespec ...`, with its output and its reports in a folder."""

    _processes: ClassVar[list[subprocess.Popen]] = []

    def __init__(self, folder, program, *arguments, env=None, checkout=ROOT):
        folder.mkdir(parents=True, exist_ok=True)
        self._log = folder / "output.txt"
        self._reports = folder / "reports"
        command = [sys.executable, "-u", "-m", program, *arguments, f"-Dreports={self._reports}"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=checkout, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT
            )
        self._processes.append(self.process)

    @classmethod
    def kill_all(cls):
        while cls._processes:
            process = cls._processes.pop()
            process.kill()
            process.wait()

    @property
    def output(self):
        return self._log.read_text()

    def await_moment(self, condition, what):
        until(lambda: self.process.poll() is not None or condition(), what)
        assert self.process.poll() is None, f"the run ended before {what}:\n{self.output}"

    def await_output(self, pattern):
        self.await_moment(lambda: re.search(pattern, self.output), pattern)

    def finish(self, seconds=3600):
        try:
            self.code = self.process.wait(timeout=seconds)
        finally:
            self.process.kill()
        assert "Traceback" not in self.output, self.output
        return self

    @property
    def report(self):
        return json.loads((self._reports / "report.json").read_text())

    @property
    def results(self):
        return {f"{each['id']}/{each['case']}": each for each in self.report["scenarios"]}

    @property
    def outcomes(self):
        return {case: result["outcome"] for case, result in self.results.items()}
