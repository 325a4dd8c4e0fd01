"""Builds an overlay of the Debian disk with the images already unpacked, so that no boot waits for them."""

from functools import partial
from pathlib import Path

from lab import cache
from lab.build import tarball
from lab.build.archives import names
from lab.build.debian import Debian
from lab.commands import run, tail
from lab.errors import LabError
from lab.guest import qemu
from lab.progress import step

DISK = "images.qcow2"
IMPORT_SECONDS = 1800


def disk(debian: Debian, boot: qemu.Boot, archives: list[Path], cri: str) -> Path:
    inputs = [str(debian.disk), boot.initramfs.parent.name, sorted(map(cache.file_digest, archives))]
    return cache.folder("disk", inputs, partial(_build, debian, boot, archives, cri)) / DISK


def _build(debian: Debian, boot: qemu.Boot, archives: list[Path], cri: str, target: Path) -> None:
    failure = "cannot unpack the images"
    with step(f"unpacking {len(archives)} image archives into the nodes' disk"):
        bundle = target / "archives.tar"
        members = {f"{number}-{path.name}": path for number, path in enumerate(archives)}
        listing = "".join(f"{name} {member}\n" for member, path in members.items() for name in names(path))
        tarball.write(bundle, {**members, **({"names": listing} if cri == "crio" else {})})
        qemu.make_overlay(target / DISK, debian.disk)
        command = [*boot.command("import"), "-m", "1G", "-no-reboot", *qemu.disks(target / DISK, bundle)]
        console = run(command, failure=failure, timeout=IMPORT_SECONDS)
        if qemu.FINISHED not in console:
            own_lines = [line for line in console.splitlines() if not line.startswith("[")]
            raise LabError(f"{failure}:\n" + tail("\n".join(own_lines)))
        bundle.unlink()
