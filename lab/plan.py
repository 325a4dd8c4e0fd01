"""Everything that a lab runs from: first what is cached, then the files of this one start."""

from dataclasses import dataclass
from pathlib import Path

from lab import (
    accelerator,
    binaries,
    controlplane,
    debian,
    images,
    initramfs,
    network,
    nodefiles,
    pki,
    preload,
    qemu,
    settings,
    tarball,
)
from lab.options import Options
from lab.state import State


@dataclass(frozen=True)
class Materials:
    binaries: dict[str, Path]
    debian: debian.Debian
    boot: qemu.Boot
    images: dict[str, str]
    disk: Path


def gather(options: Options) -> Materials:
    programs = binaries.gather(options.kubernetes, options.binaries)
    system = debian.build()
    boot = accelerator.choose(options, system.folder / "vmlinuz", initramfs.build(system))
    found = images.gather(options, system)
    return Materials(programs, system, boot, found.names, preload.disk(system, boot, found.archives))


def write(state: State, options: Options, materials: Materials, port: int) -> None:
    """Fill the lab's folder, and record what the supervisor is to run."""
    for folder in (state.folder, state.keys, state.logs, state.bin):
        folder.mkdir(mode=0o700)
    authority = pki.Authority()
    private_key, public_key = pki.ssh_keys()
    for name, text in (controlplane.keys(authority) | {"ssh": private_key}).items():
        _write_private(state.keys / name, text)
    _write_private(state.kubeconfig, authority.kubeconfig(f"https://127.0.0.1:{port}", "admin", "system:masters"))
    (state.bin / "kubectl").symlink_to(materials.binaries["kubectl"])
    settings.write(state.settings, options, materials.images)

    members = network.nodes(options.nodes)
    guests = {}
    for node in members:
        files = nodefiles.tree(node, options, authority, materials.binaries["kubelet"], public_key)
        guests[node.name] = _guest(state, node, options, materials, files)
    state.write(
        "plan",
        {
            "network": network.namespace_setup(members),
            "control_plane": controlplane.commands(options, materials.binaries, materials.debian),
            "guests": guests,
        },
    )


def _guest(state: State, node: network.Node, options: Options, materials: Materials, files: tarball.Tree) -> list[str]:
    root, bundle = state.folder / f"{node.name}.qcow2", state.folder / f"{node.name}.tar"
    qemu.make_overlay(root, materials.disk)
    tarball.write(bundle, files)
    hardware = [*qemu.hardware(options), *qemu.disks(root, bundle), *qemu.network_card(node)]
    return [*materials.boot.command("node"), *hardware]


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text)
