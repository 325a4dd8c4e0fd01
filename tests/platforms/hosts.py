"""A folder in the place of a node's root, with this machine's shell in the place of the inspector's."""

import os
import subprocess

from support.errors import SuiteError

NSENTER = """#!/bin/sh
while [ "$1" != -- ]; do shift; done
program=$2; shift 2
[ ! -x "$ROOT/bin/$program" ] || exec "$ROOT/bin/$program" "$@"
echo "nsenter: can't execute '$program': No such file or directory" >&2
exit 127
"""


class LocalShell:
    """Its `nsenter` finds only the programs in the folder's bin/."""

    def __init__(self, folder):
        self.root = folder / "root"
        self.root.mkdir()
        self._environment = {"PATH": f"{folder}:{os.environ['PATH']}", "ROOT": str(self.root)}
        (folder / "nsenter").write_text(NSENTER)
        (folder / "nsenter").chmod(0o755)

    def run(self, *command):
        words = [word.replace("/proc/1/root", str(self.root)) for word in command]
        done = subprocess.run(
            ["env", *words], env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        if done.returncode:
            raise SuiteError(done.stdout)
        return done.stdout
