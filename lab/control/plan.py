"""Prepares everything that a lab runs from: first the cached builds, then the files for this one start."""

from dataclasses import dataclass
from pathlib import Path

from lab import eviction, network
from lab.build import binaries, debian, initramfs, recipes, tarball
from lab.control import controlplane, nodefiles, pki, settings, snapshot
from lab.guest import accelerator, hardware, images, monitor, preload, qemu
from lab.options import Options
from lab.state import State


@dataclass(frozen=True)
class Materials:
    """The cached builds that a lab starts from."""

    binaries: dict[str, Path]
    debian: debian.Debian
    boot: qemu.Boot
    images: dict[str, str]
    disk: Path

    @property
    def disks(self) -> list[Path]:
        """The layers below each node's own disk."""
        return [self.debian.disk, self.disk]


def gather(options: Options) -> Materials:
    """Fill the cache with what the lab starts from, and then evict others of its entries if it is too large."""
    limit = eviction.limit()
    programs = binaries.for_lab(options)
    system = debian.build(options.system, options.gvisor, options.real_time, options.cri)
    boot = accelerator.choose(options, system.folder / "vmlinuz", initramfs.build(system, options.cri))
    if options.gvisor:
        recipes.gvisor_shim()
    found = images.gather(options, system)
    disk = preload.disk(system, boot, found.archives, options.cri)
    eviction.trim(limit)
    return Materials(programs, system, boot, found.names, disk)


def make_members(state: State, options: Options, materials: Materials) -> None:
    """Create the keys and the nodes' disks for a lab that boots. A resumed lab gets them from its snapshot."""
    authority = pki.Authority()
    private_key, public_key = pki.ssh_keys()
    admin = authority.kubeconfig(controlplane.SERVER, "admin", "system:masters")
    state.keys.mkdir(mode=0o700)
    for name, text in (controlplane.keys(authority) | {"ssh": private_key, controlplane.ADMIN: admin}).items():
        _write_private(state.keys / name, text)
    for node in network.nodes(options.nodes):
        root, bundle = _disks(state, node)
        qemu.make_overlay(root, materials.disk)
        tarball.write(bundle, nodefiles.tree(node, options, authority, materials.binaries, public_key))


def write(state: State, options: Options, materials: Materials, port: int, resuming: bool) -> None:
    """Write the kubeconfig, kubectl link and settings for users, and the plan of what the supervisor is to run."""
    for folder in (state.logs, state.bin):
        folder.mkdir(mode=0o700)
    admin = (state.keys / controlplane.ADMIN).read_text()
    _write_private(state.kubeconfig, admin.replace(controlplane.SERVER, f"https://127.0.0.1:{port}"))
    (state.bin / "kubectl").symlink_to(materials.binaries["kubectl"])
    settings.write(state.settings, options, materials.images, materials.debian.os_release, materials.boot.is_emulated)

    members = network.nodes(options.nodes)
    guests = {
        node.name: [
            *materials.boot.command("node", hardware.kernel_arguments(options)),
            *hardware.qemu_arguments(options, materials.boot.accelerator),
            *qemu.disks(*_disks(state, node)),
            *qemu.network_card(node),
            *monitor.arguments(node.name),
            *(snapshot.arguments(node.name) if resuming else []),
        ]
        for node in members
    }
    state.write(
        "plan",
        {
            "network": network.namespace_setup(members),
            "control_plane": controlplane.commands(options, materials.binaries, materials.debian),
            "guests": guests,
        },
    )


def _disks(state: State, node: network.LabNode) -> tuple[Path, Path]:
    return state.folder / f"{node.name}.qcow2", state.folder / f"{node.name}.tar"


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text)
