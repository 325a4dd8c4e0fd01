"""Debian's packages on a running node, which has no route to a mirror."""

import shutil
import subprocess
from functools import partial

from lab import cache, shell
from lab.build import debian
from lab.state import State

UNUSED = ("usr/share/doc", "usr/share/man", "usr/share/locale", "usr/share/zoneinfo", "var/cache", "var/lib/apt")


def _pack(packages, target):
    debian.bootstrap(debian.SUITE, list(packages), target / "tree", variant="extract")
    excluded = [f"--exclude=./{each}" for each in UNUSED]
    subprocess.run(["tar", "-cf", target / "files.tar", "-C", target / "tree", *excluded, "."], check=True)
    shutil.rmtree(target / "tree")


def unpack(node, *packages):
    """Add the files that the node lacks. No package's scripts run, so no service starts."""
    archive = cache.folder("packages", [debian.SUITE, packages, UNUSED], partial(_pack, packages)) / "files.tar"
    script = "tar -xf - -C / --skip-old-files --keep-directory-symlink; ldconfig; systemctl daemon-reload"
    with archive.open("rb") as file:
        subprocess.run(shell.command(State(), node, ["sh", "-ec", script]), stdin=file, check=True)
