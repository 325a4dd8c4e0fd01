"""The binaries of Kubernetes and CRI-O: those of a release, with the user's own in place of some or all of them."""

import os
import shutil
from functools import partial
from pathlib import Path

from lab import cache
from lab.build import conda, crio, release
from lab.errors import LabError
from lab.options import Options
from lab.progress import say, step

PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl")
KNOWN = (*PROGRAMS, *crio.PROGRAMS)


def own(folder: Path | None) -> dict[str, Path]:
    """Return the binaries in the `--binaries` folder, by name."""
    if folder is None:
        return {}
    found = {name: folder / name for name in KNOWN if (folder / name).is_file()}
    if not found:
        raise LabError(f"--binaries: {folder} holds none of {', '.join(KNOWN)}")
    for path in found.values():
        if not os.access(path, os.R_OK | os.X_OK):
            raise LabError(f"--binaries: {path} is not executable")
    return found


def for_lab(options: Options) -> dict[str, Path]:
    """Return every program that a lab with these options runs, by name."""
    programs = gather(options.kubernetes, options.binaries, options.kubernetes_mirror)
    if options.cri == "crio":
        mine = _own_among(crio.PROGRAMS, options.binaries)
        version = options.crio_version or crio.version_for(options.kubernetes)
        programs |= mine if len(mine) == len(crio.PROGRAMS) else crio.download(version, options.crio_mirror) | mine
    return programs


def gather(version: str, folder: Path | None, mirror: str | None = None) -> dict[str, Path]:
    """Return every program of Kubernetes, by name. Those that `folder` lacks come from the release."""
    programs = _own_among(PROGRAMS, folder)
    if len(programs) == len(PROGRAMS):
        return programs
    download = partial(_from_site, mirror, version) if mirror else partial(_download, version)
    cached = cache.folder(f"kubernetes-{version}", [*PROGRAMS, *filter(None, [mirror])], download)
    return {name: cached / name for name in PROGRAMS} | programs


def _own_among(names: tuple[str, ...], folder: Path | None) -> dict[str, Path]:
    programs = {name: path for name, path in own(folder).items() if name in names}
    if programs:
        say(f"using {', '.join(programs)} from {folder}")
    return programs


def _download(version: str, target: Path) -> None:
    try:
        _from_conda_forge(version, target)
    except conda.NotPackaged:
        say(f"conda-forge has no Kubernetes {version}")
        shutil.rmtree(target / "conda", ignore_errors=True)
        _from_site(release.OFFICIAL, version, target)


def _from_site(site: str, version: str, target: Path) -> None:
    with step(f"downloading Kubernetes {version} from {site}"):
        release.download(site, version, PROGRAMS, target)


def _from_conda_forge(version: str, target: Path) -> None:
    with step(f"downloading Kubernetes {version} from conda-forge"):
        specs = [f"kubernetes-{part}=={version}" for part in ("server", "node", "client")]
        installed = conda.install(specs, target / "conda")
        for name in PROGRAMS:
            shutil.copy(installed / name, target)
        shutil.rmtree(target / "conda")
