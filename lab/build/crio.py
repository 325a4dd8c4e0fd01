"""CRI-O's own two programs, from its static release bundle. What they call, such as conmon and runc, is Debian's."""

import shutil
import tarfile
from functools import partial
from pathlib import Path

from lab import cache
from lab.build import release
from lab.errors import LabError
from lab.progress import step

OFFICIAL = "https://storage.googleapis.com/cri-o/artifacts"
PROGRAMS = ("crio", "pinns")
PATCHES = {"1.30": 14, "1.31": 13, "1.32": 13, "1.33": 13, "1.34": 11, "1.35": 6, "1.36": 3}


def version_for(kubernetes: str) -> str:
    """Return a release of CRI-O for that of Kubernetes. Their minor numbers go together."""
    minor = kubernetes.rpartition(".")[0]
    return f"{minor}.{PATCHES.get(minor, 0)}"


def download(version: str, mirror: str | None) -> dict[str, Path]:
    url = f"{mirror or OFFICIAL}/cri-o.amd64.v{version}.tar.gz"
    folder = cache.folder(f"crio-{version}", [url, PROGRAMS], partial(_unpack, url))
    return {name: folder / name for name in PROGRAMS}


def _unpack(url: str, target: Path) -> None:
    bundle = target / "bundle.tar.gz"
    with step(f"downloading {url}"):
        release.fetch_checked(url, f"{url}.sha256sum", bundle)
    try:
        with tarfile.open(bundle) as archive:
            for name in PROGRAMS:
                if not (program := archive.extractfile(f"cri-o/bin/{name}")):
                    raise KeyError(f"cri-o/bin/{name} is no file")
                with (target / name).open("wb") as file:
                    shutil.copyfileobj(program, file)
                (target / name).chmod(0o755)
    except (tarfile.TarError, EOFError, KeyError) as error:
        raise LabError(f"{url} is not a release bundle of CRI-O: {error.args[0]}") from error
    bundle.unlink()
