"""Builds the Containerfile with buildah, on a base that is made here from Debian's packages. No registry is asked."""

import shutil
import ssl
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from lab import cache
from lab.build import debian, runner
from lab.commands import run
from nodespec import ROOT

BASE, IMAGE = "localhost/nodespec/debian:1", "localhost/nodespec/containerfile:1"
FAILURE = "cannot build the Containerfile"


def folder():
    """Returns a folder for the lab's --images, with the archive of IMAGE."""
    assert shutil.which("buildah"), "these tests need buildah: sudo apt-get install buildah"
    base = cache.folder("containerfile-base", [debian.SUITE, runner.UNUSED], _make_base)
    listed = [line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line.startswith("!")]
    tops = [ROOT / name for name in ("Containerfile", ".dockerignore", *listed)]
    files = (file for top in tops for file in (top, *top.rglob("*")) if file.is_file() and file.suffix != ".pyc")
    source = {str(file.relative_to(ROOT)): cache.file_digest(file) for file in files}
    return cache.folder("containerfile", [base.name, IMAGE, source], partial(_build, base))


def _make_base(target):
    """As Debian's slim image, it has apt and the essential packages, and installs no manuals or translations."""
    slim = [f"--dpkgopt=path-exclude=/{each}/*" for each in runner.UNUSED]
    options = ["--variant=apt", f"--keyring={debian.KEYRING}", *slim, *debian.host_apt_options()]
    run(["mmdebstrap", *options, debian.SUITE, target / "layer.tar", debian.MIRROR], failure=FAILURE)
    (target / "Containerfile").write_text(f"FROM scratch\nADD layer.tar /\nENV {runner.SEARCH_PATH}\n")


def _build(base, target):
    with tempfile.TemporaryDirectory() as store:
        buildah = ["buildah", f"--root={store}/root", f"--runroot={store}/run"]
        build = [*buildah, "build", "--isolation=chroot", "--pull-never"]
        run([*build, f"--tag={BASE}", base], failure=FAILURE)
        run([*build, f"--tag={IMAGE}", f"--build-arg=BASE={BASE}", *_pip_as_here(Path(store)), ROOT], failure=FAILURE)
        run([*buildah, "push", IMAGE, f"docker-archive:{target / 'image.tar'}:{IMAGE}"], failure=FAILURE)


def _pip_as_here(folder):
    """Returns the options that lend the build this machine's package index and CAs. Neither stays in the image."""
    index = subprocess.run([sys.executable, "-m", "pip", "config", "get", "global.index-url"], capture_output=True)
    lines = [b"[global]", b"cert = /run/ca.pem", b"index-url = " + index.stdout if index.stdout else b""]
    (folder / "pip.conf").write_bytes(b"\n".join(lines))
    lent = {folder / "pip.conf": "/etc/pip.conf", ssl.get_default_verify_paths().cafile: "/run/ca.pem"}
    return [f"--volume={source}:{place}:ro" for source, place in lent.items()]
