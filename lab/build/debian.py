"""The Debian system that every node starts from, and the files from it that the host uses too."""

import shlex
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lab import cache
from lab.commands import as_root, run
from lab.progress import step

SUITE = "trixie"
SUITES = {"debian-13": SUITE, "debian-14": "forky"}
MIRROR = "http://deb.debian.org/debian"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
KERNEL, REAL_TIME_KERNEL = "linux-image-cloud-amd64", "linux-image-rt-amd64"
PACKAGES = (
    # Not busybox-static: its shell, nsenter and chroot prefer their own applets to the programs on PATH.
    "busybox",
    "containerd",
    "containernetworking-plugins",
    "crun",
    "curl",
    "dbus",
    "dropbear-bin",
    "etcd-server",
    "iproute2",
    "kmod",
    KERNEL,
    "mount",
    "procps",
    "runc",
    "systemd",
    # The kernel's package wants some initramfs tool. The default one would bring udev.
    "tiny-initramfs",
)
# In place of containerd. skopeo fills CRI-O's store of images, and CRI-O runs irqbalance to move interrupts off a pod.
FOR_CRIO = ("conmon", "irqbalance", "skopeo")
LOADER = "ld-linux-x86-64.so.2"
LIBRARIES = ("libc.so.6", "libresolv.so.2")
PARTS = {
    "vmlinuz": "boot/vmlinuz-*",
    "virtio_blk.ko.xz": "usr/lib/modules/*/kernel/drivers/block/virtio_blk.ko.xz",
    "busybox": "usr/bin/busybox",
    "etcd": "usr/bin/etcd",
    "os-release": "usr/lib/os-release",
    **{name: f"usr/lib/x86_64-linux-gnu/{name}" for name in (LOADER, *LIBRARIES)},
}
# What the real-time kernel needs, in this order, to mount its disk. The other one has these built in.
EXT4_MODULES = ("lib/crc16", "crypto/crc32c_generic", "fs/mbcache", "fs/jbd2/jbd2", "fs/ext4/ext4")
FILESYSTEM = ("-t", "ext4", "-O", "^has_journal,^metadata_csum", "-N", "262144", "-E", "lazy_itable_init=0")
DISK_SIZE = "20G"


@dataclass(frozen=True)
class Debian:
    """A folder with the root disk and each of PARTS."""

    folder: Path

    @property
    def disk(self) -> Path:
        return self.folder / "root.qcow2"

    @property
    def os_release(self) -> dict[str, str]:
        """The variables of the nodes' /etc/os-release. A Debian that is still in testing has no VERSION_ID."""
        return dict(word.split("=", 1) for word in shlex.split((self.folder / "os-release").read_text()))

    def command(self, program: str) -> list[str]:
        """Return the command that runs one of the guest's programs on the host, whose own C library may be older."""
        return [str(self.folder / LOADER), "--library-path", str(self.folder), str(self.folder / program)]


def build(system: str = "debian-13", gvisor: bool = False, real_time: bool = False, cri: str = "containerd") -> Debian:
    suite, packages, parts = SUITES[system], [*PACKAGES, *(["runsc"] if gvisor else [])], dict(PARTS)
    if cri == "crio":
        packages = [*(name for name in packages if name != "containerd"), *FOR_CRIO]
    if real_time:
        packages[packages.index(KERNEL)] = REAL_TIME_KERNEL
        parts |= {f"{n}.ko.xz": f"usr/lib/modules/*/kernel/{name}.ko.xz" for n, name in enumerate(EXT4_MODULES)}
    inputs = [suite, packages, parts, FILESYSTEM, DISK_SIZE]
    return Debian(cache.folder("debian", inputs, partial(_build, suite, packages, parts)))


def _build(suite: str, packages: list[str], parts: dict[str, str], target: Path) -> None:
    with step(f"installing Debian {suite} for the nodes (about a minute)"):
        tree = target / "tree"
        bootstrap(suite, packages, tree)
        for name, pattern in parts.items():
            for found in tree.glob(pattern):  # A later kernel may have a module built in.
                shutil.copy(found, target / name)
        _make_disk(tree, Debian(target).disk)
        shutil.rmtree(tree)


def bootstrap(suite: str, packages: list[str], tree: Path, variant: str = "essential") -> None:
    """Install these packages in a new folder. The variant `extract` only unpacks them and what they depend on."""
    archive = tree.with_suffix(".tar")
    options = [f"--variant={variant}", f"--keyring={KEYRING}", f"--include={','.join(packages)}"]
    run(
        ["mmdebstrap", *options, *host_apt_options(), suite, archive, MIRROR],
        failure="cannot install Debian for the nodes",
    )
    tree.mkdir()
    run(
        ["tar", "-xpf", archive, "-C", tree, "--no-same-owner", "--exclude=./dev/*"],
        failure="cannot unpack the nodes' files",
    )
    archive.unlink()


def host_apt_options() -> list[str]:
    """Return the options that make mmdebstrap accept an expired package index if, and only if, the host's apt does."""
    settings = run(["apt-config", "dump", "Acquire::Check-Valid-Until"], failure="cannot read the settings of apt")
    return [f"--aptopt={line}" for line in settings.splitlines()]


def _make_disk(tree: Path, disk: Path) -> None:
    raw = disk.with_suffix(".raw")
    failure = "cannot make the nodes' disk"
    run([*as_root(), "mke2fs", "-q", *FILESYSTEM, "-d", tree, raw, DISK_SIZE], failure=failure)
    run(["qemu-img", "convert", "-f", "raw", "-O", "qcow2", raw, disk], failure=failure)
    raw.unlink()
