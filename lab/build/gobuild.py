"""Go programs, built from the modules that gotools/go.mod pins and go.sum verifies."""

import shutil
from functools import partial
from pathlib import Path

from lab import cache, paths
from lab.build import conda
from lab.commands import run
from lab.progress import step

MODULE = paths.PACKAGE / "gotools"
BOOTSTRAP = "go-nocgo==1.26.3"
ENVIRONMENT = {"GOTOOLCHAIN": "go1.27.3", "CGO_ENABLED": "0", "GOOS": "linux", "GOARCH": "amd64"}
FLAGS = ("-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false")


def programs(name: str, packages: list[str], variables: dict[str, str], module: Path = MODULE) -> Path:
    """Build the packages, and return the folder of their programs. The linker sets the string `variables` (-X)."""
    link = " ".join(["-s", "-w", *(f"-X {key}={value}" for key, value in variables.items())])
    arguments = [*FLAGS, f"-ldflags={link}", *packages]
    pins = [cache.file_digest(file) for file in (module / "go.mod", module / "go.sum", *sorted(module.glob("*.go")))]
    return cache.folder(name, [pins, ENVIRONMENT, arguments], partial(_build, name, module, arguments))


def _build(name: str, module: Path, arguments: list[str], target: Path) -> None:
    go = cache.folder("go", BOOTSTRAP, _download_go) / "bin" / "go"
    isolation = {"GOMODCACHE": str(cache.use(cache.GO_MODULES)), "GOROOT": "", "GOWORK": "off"}
    with step(f"building {name} (the first Go build takes several minutes)"):
        run(
            [go, "build", "-modcacherw", "-o", f"{target}/", *arguments],
            cwd=module,
            env=ENVIRONMENT | isolation,
            failure=f"cannot build {name}",
        )


def _download_go(target: Path) -> None:
    with step("downloading Go from conda-forge"):
        goroot = conda.install([BOOTSTRAP], target / "conda").parent / "go"
        shutil.copytree(goroot, target, dirs_exist_ok=True)
        shutil.rmtree(target / "conda")
