"""Starting: the commands that need no cluster, and the lab"""

import os
import subprocess
import sys
import time

from tests.bench.measuring import show
from tests.onlab import tools
from tests.onlab.runs import ROOT


def main(folder, args):
    for command in ("nodespec --help", "behave --dry-run"):
        began = time.monotonic()
        argv = [sys.executable, "-X", "importtime", "-m", *command.split()]
        done = subprocess.run(
            argv, cwd=ROOT, env=os.environ | {"KUBECONFIG": os.devnull}, capture_output=True, check=True
        )
        imports = sum(line.split()[-1].startswith(b"kubernetes") for line in done.stderr.splitlines() if line.strip())
        show(command, f"{time.monotonic() - began:.1f} s, {imports} modules of the Kubernetes client")

    with tools.lab():
        pass  # It fills the cache.
    boot, resumption = _seconds("--boot"), _seconds()
    show("A boot, with the taking of the snapshot", f"{boot:.0f} s")
    show("A start from the snapshot", f"{resumption:.0f} s: {boot / resumption:.1f} times as fast")


def _seconds(*options):
    began = time.monotonic()
    with tools.lab(*options):
        return time.monotonic() - began
