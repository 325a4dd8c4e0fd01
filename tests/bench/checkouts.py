"""Fresh clones of the project, each with caches of its own, as on a machine that has never run it."""

import json
import os
import re
import signal
import subprocess
import time

from tests.onlab.runs import ROOT

RESULT = re.compile(r"\[ *\d+/\d+\] (\w+)")


class Checkout:
    """Parts share the clone in a folder, and with it all that an earlier part has built.

    One that is not `cold` uses this machine's downloads and builds. It still has no snapshot.
    """

    def __init__(self, folder, revision, cold=True):
        self.folder = folder / "source"
        if not self.folder.exists():
            subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, self.folder], check=True)
            commit = subprocess.check_output(["git", "rev-parse", revision], cwd=ROOT, text=True).strip()
            subprocess.run(["git", "checkout", "--quiet", commit], cwd=self.folder, check=True)
        caches = {"XDG_CACHE_HOME": "cache", "XDG_STATE_HOME": "state", "GOCACHE": "go", "PIP_CACHE_DIR": "pip"}
        caches = caches if cold else {"XDG_STATE_HOME": "state"}
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
        self._env |= {name: str(folder / place) for name, place in caches.items()} | {"KUBECONFIG": os.devnull}

    def run(self, *command, log, until=None):
        """Returns the seconds until the command ends, or prints a match of `until`, and how it has ended."""
        (self.folder / "reports/report.json").unlink(missing_ok=True)  # An earlier part's is no measure of this one.
        began, pipe = time.monotonic(), subprocess.PIPE
        options = {"cwd": self.folder, "env": self._env, "stdin": subprocess.DEVNULL, "start_new_session": True}
        with (
            (self.folder.parent / log).open("w", buffering=1) as file,
            subprocess.Popen(command, stdout=pipe, stderr=subprocess.STDOUT, text=True, **options) as process,
        ):
            try:
                for line in process.stdout:
                    file.write(f"{time.monotonic() - began:4.0f} {line}")
                    if until and (match := until.search(line)):
                        return time.monotonic() - began, match[1]
                return time.monotonic() - began, f"exit code {process.wait()}"
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGINT)
                    file.write(process.stdout.read())

    @property
    def report(self):
        return json.loads((self.folder / "reports/report.json").read_text())
