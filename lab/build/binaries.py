"""The binaries of Kubernetes and CRI-O: those of a release, with the user's own in place of some or all of them."""

import os
from functools import partial
from pathlib import Path

from lab import cache
from lab.build import conda, crio, release
from lab.errors import LabError
from lab.options import Options
from lab.progress import say, step

Names = tuple[str, ...]

PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl")
KUBEADM = ("kubeadm",)
KNOWN = (*PROGRAMS, *KUBEADM, *crio.PROGRAMS)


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
    of = partial(gather, folder=options.binaries, mirror=options.kubernetes_mirror)
    programs = of(options.kubernetes)
    if options.next_kubelet:
        kubelets = {"kubelet": programs["kubelet"], "next-kubelet": of(options.next_kubelet, folder=None)["kubelet"]}
        programs = of(options.control_plane_release) | kubelets
    if options.kubeadm:
        programs |= of(options.kubernetes, names=KUBEADM)
    if options.cri == "crio":
        mine = _own_among(crio.PROGRAMS, options.binaries)
        version = options.crio_version or crio.version_for(options.kubernetes)
        programs |= mine if len(mine) == len(crio.PROGRAMS) else crio.download(version, options.crio_mirror) | mine
    return programs


def gather(version: str, folder: Path | None, mirror: str | None = None, names: Names = PROGRAMS) -> dict[str, Path]:
    """Return these programs of Kubernetes, by name. Those that `folder` lacks come from the release."""
    programs = _own_among(names, folder)
    if len(programs) == len(names):
        return programs
    download = partial(_from_site, mirror, version, names) if mirror else partial(_download, version, names)
    cached = cache.folder(f"kubernetes-{version}", [*names, *filter(None, [mirror])], download)
    return {name: cached / name for name in names} | programs


def _own_among(names: Names, folder: Path | None) -> dict[str, Path]:
    programs = {name: path for name, path in own(folder).items() if name in names}
    if programs:
        say(f"using {', '.join(programs)} from {folder}")
    return programs


def _download(version: str, names: Names, target: Path) -> None:
    parts = ("node",) if names == KUBEADM else ("server", "node", "client")
    try:
        with step(f"downloading Kubernetes {version} from conda-forge"):
            conda.copy_programs([f"kubernetes-{part}=={version}" for part in parts], names, target)
    except conda.NotPackaged:
        say(f"conda-forge has no Kubernetes {version}")
        _from_site(release.OFFICIAL, version, names, target)


def _from_site(site: str, version: str, names: Names, target: Path) -> None:
    with step(f"downloading Kubernetes {version} from {site}"):
        release.download(site, version, names, target)
