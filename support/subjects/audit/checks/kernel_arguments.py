"""Checks that the CPUs which the kernel was told to isolate are the pinned ones, and not the reserved."""

import re
from collections.abc import Iterable, Iterator

from support.cpu.cpulist import Cpus, named
from support.subjects.audit.checks.base import Check, Gap, Observation, cause, victim_names
from support.subjects.audit.reading import Reading

NAMES = ("isolcpus", "nohz_full", "rcu_nocbs")
REMEDY = "list there every CPU that is not reserved, and reboot"


def isolating(arguments: Iterable[str]) -> dict[str, str]:
    """Return the value of each of the three arguments that is given. The kernel takes - in a name for _."""
    pairs = (word.replace('"', "").partition("=") for word in arguments)
    return {name.replace("-", "_"): value for name, _, value in pairs if name.replace("-", "_") in NAMES and value}


def kernel_list(text: str, last: int) -> Cpus:
    """Parse a CPU list of the kernel's command line, such as `managed_irq,2-N` or `0-15:2/4`. Raises ValueError."""
    cpus: set[int] = set()
    for part in text.split(","):
        span = re.sub(r"(?i)^all\b", "0-N", part).replace("N", str(last))
        if found := re.fullmatch(r"(\d+)(?:-(\d+)(?::(\d+)/([1-9]\d*))?)?", span):
            first, end, used, group = int(found[1]), int(found[2] or found[1]), int(found[3] or 1), int(found[4] or 1)
            cpus.update(cpu for cpu in range(first, min(end, last) + 1) if (cpu - first) % group < used)
        elif part and part not in ("nohz", "domain", "managed_irq"):
            raise ValueError(part)
    return Cpus(cpus)


def _mismatches(node: Reading) -> Iterator[Observation]:
    tickless = node.hardware.tickless
    for name, value in isolating(node.hardware.kernel_arguments).items():
        offender = f"the kernel argument {name}={value}"
        try:
            cpus = kernel_list(value, max(node.topology.online))
        except ValueError:
            yield Gap(f"{offender} is not a CPU list")
            continue
        if name == "nohz_full" and not tickless:
            remedy = "boot a kernel that was built with CONFIG_NO_HZ_FULL, with CPUs that the node has"
            yield cause(node, "kernel-argument", offender, victim_names(node), "is ignored by this kernel", remedy)
            continue
        if name != "isolcpus" and tickless:  # A tickless CPU has its RCU callbacks offloaded too.
            cpus = tickless if name == "nohz_full" else cpus | tickless
        flaws = [f"leaves out the pinned {named(missed)}"] if (missed := node.watched - cpus) else []
        flaws += [f"covers the reserved {named(covered)}"] if (covered := cpus & node.reserved) else []
        if flaws:
            victims = (each.name for each in node.victims_on(missed))
            yield cause(node, "kernel-argument", offender, victims, " and ".join(flaws), REMEDY)


def are_isolated_by_the_kernel() -> Check[Reading]:
    return Check("kernel arguments that isolate the pinned CPUs, and no reserved one", _mismatches, victim_names)
