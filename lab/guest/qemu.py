"""QEMU's command lines."""

from dataclasses import dataclass
from pathlib import Path

from lab.commands import run
from lab.network import LabNode

FINISHED = "lab: finished"  # boot/init prints this when a one-off boot has done its work
MAIN_BUS = "bus=pci.0"  # Without this, a device may land on the bridge of a NUMA node.
ACCELERATORS = {
    "kvm": ["-accel", "kvm", "-cpu", "host,topoext=on"],
    # Guests of QEMU 7.2 panic now and then when each of their CPUs has a thread of its own.
    "tcg": ["-accel", "tcg,thread=single", "-cpu", "Nehalem"],
}
# nokaslr keeps the kernel on one NUMA node. If a reboot moves it, the memory manager refuses its checkpoint.
KERNEL_ARGUMENTS = (
    "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests audit=0 apparmor=0 selinux=0 nowatchdog "
    "no_timer_check init_on_alloc=0 ipv6.disable=1 numa_balancing=disable nokaslr"
)
# QEMU 7.2's cmpxchg16b can leave an address in the flags register, and an interrupt then panics the kernel.
# Programs still see the instruction, which images built for x86-64-v2 insist on.
AVOID_CMPXCHG16B = "clearcpuid=cx16"
# Fixed addresses let QEMU reuse translated code, and Go's spinning threads would only share one real CPU.
# The second line makes system calls and task switches cheaper. The third saves timer interrupts and Go's collections.
EMULATION_ARGUMENTS = (
    "norandmaps tsc=reliable rcupdate.rcu_cpu_stall_suppress=1 systemd.setenv=GOMAXPROCS=1 "
    "psi=0 cgroup.memory=nokmem,nosocket preempt=none lsm=capability randomize_kstack_offset=off hardened_usercopy=off "
    "highres=off systemd.setenv=GOGC=400"
)
# The emulator looks up translated code in its heap all the time. Huge pages make that quicker, and so does keeping
# the memory that it frees.
EMULATOR_HEAP = ("hugetlb=1", f"mmap_threshold={2**25}", f"trim_threshold={2**30}")


@dataclass(frozen=True)
class Boot:
    """The kernel, initramfs and accelerator with which a guest boots."""

    kernel: Path
    initramfs: Path
    accelerator: str

    @property
    def is_emulated(self) -> bool:
        return self.accelerator == "tcg"

    def command(self, purpose: str, kernel_arguments: str = "") -> list[str]:
        """Return the arguments that every QEMU command line starts with. The guest's console is standard output."""
        tuning = f"{AVOID_CMPXCHG16B} {EMULATION_ARGUMENTS}" if self.is_emulated else ""
        heap = ":".join(f"glibc.malloc.{setting}" for setting in EMULATOR_HEAP)
        return [
            *(("env", f"GLIBC_TUNABLES={heap}") if self.is_emulated else ()),
            *("qemu-system-x86_64", "-nodefaults", "-no-user-config", "-display", "none", "-serial", "stdio"),
            *ACCELERATORS[self.accelerator],
            *("-kernel", str(self.kernel), "-initrd", str(self.initramfs)),
            *("-append", f"{KERNEL_ARGUMENTS} {tuning} {kernel_arguments} lab={purpose}"),
            *("-device", "virtio-rng-pci"),
        ]


def version() -> str:
    return run(["qemu-system-x86_64", "--version"], failure="cannot run QEMU")


def disks(root: Path, files: Path) -> list[str]:
    """Return the QEMU arguments for a root disk, and for a tar file as a read-only second disk."""
    return [
        *("-drive", f"if=none,id=root,format=qcow2,cache=unsafe,file={escaped(root)}"),
        *("-device", f"virtio-blk-pci,{MAIN_BUS},drive=root"),
        *("-drive", f"if=none,id=files,format=raw,readonly=on,file={escaped(files)}"),
        *("-device", f"virtio-blk-pci,{MAIN_BUS},drive=files"),
    ]


def network_card(node: LabNode) -> list[str]:
    return [
        *("-netdev", f"tap,id=net,ifname={node.name},script=no,downscript=no"),
        *("-device", f"virtio-net-pci,{MAIN_BUS},netdev=net,mac={node.mac},romfile="),
    ]


def make_overlay(disk: Path, base: Path) -> None:
    """Make a disk that starts as `base` and never writes to it."""
    run(["qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", base, disk], failure=f"cannot make {disk}")


def escaped(path: Path) -> str:
    return str(path).replace(",", ",,")
