"""A node's interrupts, and the CPUs that they go to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from support.cpu.cpulist import Cpus, parse_list
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe

# Before Linux 6.12 nothing shows which interrupts the kernel manages. These drivers' queues are known to be.
_MANAGED = re.compile(
    r"nvme\d+q[1-9]\d*|virtio\d+-(req\.\d+|request)|(mpt3sas|megasas|mpi3mr)\d+-msix[1-9]\d*"
    r"|smartpqi|qla2xxx\S*_qpair\d+|lpfc(:\d+)?|hisi_sas\S* cq"
)
_AFTER_THE_TRIGGER = re.compile(r"(?i).*?\b(?:edge|level|fasteoi)\b ?(.*)")
# Arm and RISC-V number the interrupts that each CPU has of its own, such as its timer. A GIC has them from 16 to 31.
_PER_CPU = re.compile(r"GIC\S* (1[6-9]|2\d|3[01]) .*|RISC-V INTC .*")
_VMBUS_CLASSES = {"f8615163": "network", "ba6163d9": "storage"}  # By the start of their GUIDs.


@dataclass(frozen=True)
class Interrupt:
    """A device's interrupt, or one of the processor's own, such as LOC or Arm's arch_timer."""

    id: str
    name: str
    allowed: Cpus | None  # None if it could not be read.
    effective: Cpus  # Where it goes from now on.
    managed: bool  # The kernel chooses its CPU, and refuses another.
    of_a_device: bool
    channel: str | None = None  # Its folder, if it is a VMBus channel, which is no interrupt of Linux's.

    def __str__(self) -> str:
        number = self.id.removeprefix("vmbus-")
        return f"{'VMBus channel' if self.channel else 'interrupt'} {number} ({self.name})"


def _channels(files: NodeFiles) -> Iterator[Interrupt]:
    for name, cpu, folder, kind in re.findall(r"(\S+) (\d+)=\d+ (\S+) ?\{?(\w*)", files.get("vmbus") or ""):
        cpus = Cpus({int(cpu)})
        yield Interrupt(name, _VMBUS_CLASSES.get(kind, "other"), cpus, cpus, False, True, folder)


def _interrupts(files: NodeFiles) -> list[Interrupt]:
    modes, found = files.fields("mode"), []
    for line in (files.get("interrupt") or "").splitlines():
        irq, _counts, words = (part.strip() for part in line.split("\t", 2))
        name = match[1] if irq.isdecimal() and (match := _AFTER_THE_TRIGGER.fullmatch(words)) else words
        if not name:
            continue  # No driver has it any more.
        mask = f"/proc/irq/{irq}/smp_affinity_list"
        allowed = None if files.get(mask) is None else parse_list(files[mask])
        effective = parse_list(files.get(f"/proc/irq/{irq}/effective_affinity_list") or "")
        if allowed:  # One that has been told to move shows its old CPU until it next comes.
            effective = effective & allowed or allowed
        managed = modes.get(mask) == "444" or bool(_MANAGED.fullmatch(name))
        of_a_device = irq.isdecimal() and not _PER_CPU.fullmatch(words)
        found.append(Interrupt(irq, name, allowed, effective if of_a_device else Cpus(), managed, of_a_device))
    return [*found, *_channels(files)]


INTERRUPTS = Probe(SCRIPTS / "interrupts.sh", _interrupts)
