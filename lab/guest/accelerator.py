"""Chooses between KVM and emulation. /dev/kvm can open and still run no guest, so KVM is tested with a boot."""

import os
from pathlib import Path

from lab import paths
from lab.commands import run
from lab.errors import LabError
from lab.guest import hardware, qemu
from lab.options import Options
from lab.progress import say

PROBE_SECONDS = 8
HOST_BOOT = Path("/proc/sys/kernel/random/boot_id")


def choose(options: Options, kernel: Path, initramfs: Path) -> qemu.Boot:
    kvm, emulation = (qemu.Boot(kernel, initramfs, name) for name in ("kvm", "tcg"))
    if options.accelerator == "tcg":
        return emulation
    try:
        _prove(kvm, options)
    except LabError as error:
        if options.accelerator == "kvm":
            raise
        say(f"the nodes are emulated, which is slower. {str(error).splitlines()[0].rstrip(':')}")
        return emulation
    return kvm


def _prove(boot: qemu.Boot, options: Options) -> None:
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        raise LabError("/dev/kvm is missing, or closed to this user")
    failure = "KVM did not boot a guest"
    # A KVM that hangs would delay every start by the whole timeout, so a failure is remembered until the host restarts.
    verdict, host_boot = paths.state_folder() / "kvm-failed", HOST_BOOT.read_text()
    if options.accelerator == "auto" and verdict.exists() and verdict.read_text() == host_boot:
        raise LabError(f"{failure} earlier; --accelerator=kvm tries again")
    verdict.unlink(missing_ok=True)
    command = [*boot.command("probe"), *hardware.qemu_arguments(options, boot.accelerator), "-no-reboot"]
    try:
        if qemu.FINISHED not in run(command, failure=failure, timeout=PROBE_SECONDS):
            raise LabError(failure)
    except LabError:
        verdict.parent.mkdir(parents=True, exist_ok=True)
        verdict.write_text(host_boot)
        raise
