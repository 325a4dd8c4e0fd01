"""Downloads a Kubernetes release from the project's own site, or from a mirror with the same layout."""

import shutil
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from lab import cache
from lab.errors import LabError

OFFICIAL = "https://dl.k8s.io/release"
SILENCE_SECONDS = 60


def download(site: str, version: str, programs: Iterable[str], target: Path) -> None:
    """Put the programs in `target`. Raises LabError unless each matches the checksum that the site gives."""
    for name in programs:
        url = f"{site}/v{version}/bin/linux/amd64/{name}"
        fetch_checked(url, f"{url}.sha256", target / name)
        (target / name).chmod(0o755)


def fetch_checked(url: str, checksum_url: str, target: Path) -> None:
    """Download a file. Raises LabError unless its SHA-256 is the first word at `checksum_url`."""
    checksum = target.with_name(f"{target.name}.sha256")
    _fetch(checksum_url, checksum)
    _fetch(url, target)
    if checksum.read_text(errors="replace").lower().split()[:1] != [cache.file_digest(target)]:
        raise LabError(f"{url} does not match its checksum, {checksum_url}")


def _fetch(url: str, target: Path) -> None:
    try:
        with urlopen(url, timeout=SILENCE_SECONDS) as answer, target.open("wb") as file:
            shutil.copyfileobj(answer, file)
    except (OSError, HTTPException) as error:
        raise LabError(f"cannot download {url}: {getattr(error, 'reason', error)}") from error
