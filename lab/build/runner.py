"""The image of the Containerfile, built from this checkout without a container engine."""

import shutil
import sys
import tomllib
from functools import partial
from pathlib import Path

from lab import cache, catalog, paths
from lab.build import archives, debian
from lab.build.recipes import SEARCH_PATH
from lab.commands import Argv, run
from lab.errors import LabError
from lab.progress import step

CHECKOUT = paths.PACKAGE.parent
SOURCES = ("nodespec", "support", "lab", "features", "behave.ini", "environment.py", "pyproject.toml")
PACKAGES = ["ca-certificates", "python3"]
PYTHON = "3.13"  # That of debian.SUITE.
HOME = "opt/nodespec"
PLATFORMS = ("manylinux2014_x86_64", "manylinux_2_28_x86_64", "manylinux_2_34_x86_64")
UNUSED = ("usr/share/doc", "usr/share/locale", "usr/share/man", "usr/share/info")  # As in Debian's slim image.
CONFIG = {
    "User": "65532:65532",
    "Env": [SEARCH_PATH, f"PYTHONPATH=/{HOME}", "PYTHONUNBUFFERED=1", "HOME=/tmp"],
    "WorkingDir": "/tmp",
    "Entrypoint": ["python3", "-P", "-m", "nodespec"],
}
FAILURE = "cannot build the runner's image"


def image() -> Path:
    """Return the image's archive. Its lower layer, with Python and the dependencies, outlasts edits of the source."""
    if not (CHECKOUT / "requirements.txt").exists():
        raise LabError("--runner builds its image from a checkout of nodespec, and this is an installed one")
    needs = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = (CHECKOUT / "requirements.txt").read_text()
    base = cache.folder("runner-base", [debian.SUITE, PACKAGES, needs, pins, UNUSED], partial(_build_base, needs))
    files = (file for name in SOURCES for file in (CHECKOUT / name, *(CHECKOUT / name).rglob("*")))
    source = {
        str(it.relative_to(CHECKOUT)): cache.file_digest(it) for it in files if it.is_file() and it.suffix != ".pyc"
    }
    return cache.folder("runner", [base.name, source, CONFIG], partial(_build, base)) / "image.tar"


def _build_base(needs: list[str], target: Path) -> None:
    with step("installing Python and the dependencies for the runner's image (about a minute)"):
        tree = target / "tree"
        debian.bootstrap(debian.SUITE, PACKAGES, tree)
        for folder in UNUSED:
            shutil.rmtree(tree / folder, ignore_errors=True)
        foreign = [f"--python-version={PYTHON}", "--only-binary=:all:", *(f"--platform={it}" for it in PLATFORMS)]
        _install(tree, *foreign, f"--constraint={CHECKOUT / 'requirements.txt'}", *needs)
        _compile(tree, tree, f"/{HOME}", f"/usr/lib/python{PYTHON}")
        _pack(tree, target / "layer.tar")


def _build(base: Path, target: Path) -> None:
    with step("building the runner's image"):
        tree = target / "tree"
        _install(tree, "--no-deps", "--no-build-isolation", str(CHECKOUT))
        _compile(base / "tree", tree, f"/{HOME}")
        _pack(tree, target / "layer.tar")
        archives.write_layers(target / "image.tar", catalog.RUNNER, [base / "layer.tar", target / "layer.tar"], CONFIG)
        (target / "layer.tar").unlink()
        shutil.rmtree(tree)


def _install(tree: Path, *arguments: str) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    run([*pip, f"--target={tree / HOME}", *arguments], failure=FAILURE)


def _compile(system: Path, tree: Path, *folders: str) -> None:
    """Compile with the image's own Python. On a read-only root, every start would have to do it otherwise."""
    libraries = system / "usr/lib/x86_64-linux-gnu"
    python: Argv = [libraries / debian.LOADER, "--library-path", libraries, system / f"usr/bin/python{PYTHON}"]
    options: Argv = ["-qf", "--invalidation-mode=unchecked-hash", "-s", tree, "-p", "/"]
    command = [*python, "-m", "compileall", *options, *(f"{tree}{folder}" for folder in folders)]
    run(command, failure=FAILURE, env={"PYTHONHOME": str(system / "usr"), "PYTHONPATH": ""})


def _pack(tree: Path, layer: Path) -> None:
    options = ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX"]
    run(["tar", "-cf", layer, "-C", tree, *options, "."], failure=FAILURE)
