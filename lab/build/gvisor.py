"""Builds the shim through which containerd runs gVisor. Debian packages only runsc itself."""

from pathlib import Path

from lab import paths
from lab.build import gobuild


def shim() -> Path:
    return gobuild.programs("gvisor-shim", ["gvisor.dev/gvisor/shim"], {}, paths.PACKAGE / "gvisor") / "shim"
