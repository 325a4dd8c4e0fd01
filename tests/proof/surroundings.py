"""What a result depends on outside the checkout."""

import os
import shutil
import sys
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from lab import paths
from tests.proof.parts import digest

VARIABLES = ("CHAOS_SEED", "CRIO_BIN", "EXPLORE_SEED", "LAB_IMAGES", "VC_BIN")


@cache
def machine():
    emulator = shutil.which("qemu-system-x86_64")
    return {
        "Python": sys.version,
        "the Python packages": digest(repr(sorted({(each.name, each.version) for each in distributions()}))),
        "QEMU": emulator and _stamp(Path(emulator)),
        "KVM": str(os.access("/dev/kvm", os.R_OK | os.W_OK)),
    }


def variable(name):
    """Return its value, and for a folder also a stamp of each file there."""
    value = os.environ.get(name, "")
    files = sorted(Path(value).iterdir()) if value and Path(value).is_dir() else []
    return " ".join([value, *(f"{file.name} {_stamp(file)}" for file in files)])


def build(name):
    """Return a stamp of an entry in the lab's cache. Built again, it may have newer packages under the same name."""
    return _stamp(paths.cache_folder() / name)


def _stamp(path):
    return f"{path.stat().st_ino} {path.stat().st_mtime_ns}" if path.exists() else None
