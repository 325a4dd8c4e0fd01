"""What the probes of interrupts and of receive queues would have printed."""

import stat

from support.bundles.printout import Printout
from support.bundles.tree import Tree
from support.cpu.cpulist import format_list, parse_mask
from support.errors import NotCaptured


def print_interrupts(tree: Tree) -> Printout:
    heading, *lines = (tree.text("proc/interrupts") or "").split("\n")
    if not lines:
        raise NotCaptured("/proc/interrupts")
    found, cpus, records, modes = Printout(), [name[3:] for name in heading.split()], [], {}
    for line in lines:
        irq, _, rest = line.strip().partition(":")
        fields = rest.split()
        if len(fields) <= len(cpus) or not irq.isalnum():
            continue
        counts = "".join(f" {cpu}={count}" for cpu, count in zip(cpus, fields, strict=False) if count != "0")
        records.append(f"{irq}\t{counts}\t {' '.join(fields[len(cpus) :])}")
        for mask in (f"/proc/irq/{irq}/smp_affinity", f"/proc/irq/{irq}/effective_affinity"):
            if listed := tree.text(f"{mask}_list") or format_list(parse_mask(tree.text(mask) or "0")):
                found.texts[f"{mask}_list"] = listed
        if entry := tree.entry(path := f"/proc/irq/{irq}/smp_affinity_list"):
            modes[path] = f"{stat.S_IMODE(entry.mode):o}"
    found.record("interrupt", records)
    if "644" in modes.values():  # Otherwise the copy has lost the modes, and all would seem to be managed.
        found.record("mode", [f"{path} {mode}" for path, mode in modes.items()])
    return found


def print_receive_queues(tree: Tree) -> Printout:
    found, queues = Printout(), [f"/{path}" for path in tree.glob("sys/class/net/*/queues/rx-*")]
    if not queues:
        raise NotCaptured("the receive queues in /sys/class/net")
    found.record("receive-queue", queues)
    found.copy(tree, "sys/class/net/*/queues/rx-*/rps_cpus")
    found.missing.update(f"{queue}/rps_cpus" for queue in queues)
    return found
