"""The initramfs: busybox, the disk driver, and the scripts in boot/."""

import lzma
import shutil
from functools import partial
from pathlib import Path

from lab import cache, paths
from lab.build import recipes
from lab.build.debian import Debian
from lab.commands import run

SCRIPTS = paths.PACKAGE / "boot"


def build(debian: Debian, cri: str) -> Path:
    scripts = {"init": SCRIPTS / "init", "import-images": SCRIPTS / f"import-{cri}"}
    inputs = [debian.folder.name, [cache.file_digest(script) for script in scripts.values()]]
    return cache.folder("initramfs", inputs, partial(_build, debian, scripts)) / "initramfs.cpio"


def _build(debian: Debian, scripts: dict[str, Path], target: Path) -> None:
    tree = target / "tree"
    for name in ("bin", "dev", "lib", "lib64", "root"):
        (tree / name).mkdir(parents=True)
    for place, source in (recipes.busybox_program(debian) | scripts).items():
        shutil.copyfile(source, tree / place)
        (tree / place).chmod(0o755)
    for module in debian.folder.glob("*.ko.xz"):
        (tree / module.stem).write_bytes(lzma.decompress(module.read_bytes()))
    run(
        ["cpio", "--create", "--format=newc", "--owner=0:0", "-O", target / "initramfs.cpio"],
        cwd=tree,
        stdin="".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*"))),
        failure="cannot make the nodes' initramfs",
    )
    shutil.rmtree(tree)
