"""Packages from conda-forge, checked against the hashes in the channel's index."""

import asyncio
import shutil
from collections.abc import Iterable
from pathlib import Path

import rattler
from rattler import exceptions

from lab.errors import LabError


class NotPackaged(LabError):
    """conda-forge answers, and has no such package or version."""


def install(specs: list[str], scratch: Path) -> Path:
    """Install under `scratch`, downloads included, and return the folder of the programs."""
    try:
        asyncio.run(_install(specs, scratch))
    except (exceptions.SolverError, exceptions.GatewayError, exceptions.InstallerError) as error:
        kind = NotPackaged if isinstance(error, exceptions.SolverError) else LabError
        raise kind(f"cannot get {', '.join(specs)} from conda-forge: {str(error).strip()}") from error
    return scratch / "prefix" / "bin"


def copy_programs(specs: list[str], names: Iterable[str], target: Path) -> None:
    """Put these programs of the packages in `target`, and nothing else."""
    try:
        installed = install(specs, target / "conda")
        for name in names:
            shutil.copy(installed / name, target)
    finally:
        shutil.rmtree(target / "conda", ignore_errors=True)


async def _install(specs: list[str], scratch: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, scratch / "prefix", cache_dir=scratch / "packages", show_progress=False)
