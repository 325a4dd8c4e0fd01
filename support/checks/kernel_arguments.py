"""Checks that the kernel has isolated the CPUs that it was told to, and that those are the pinned ones."""

import re
from collections.abc import Iterable, Iterator

from support.checks.base import Check, Gap, Observation, cause, victim_names
from support.cpu.cpulist import Cpus, named
from support.node.kernel_command_line import Argument, in_force, isolation_flags
from support.node.owners import KERNEL
from support.node.parts import Basis, Part
from support.node.reading import Reading

NAMES = ("isolcpus", "nohz_full", "rcu_nocbs")
REMEDY = "list there every CPU that is not reserved, and reboot"
BUILD_OPTIONS = {"domain": "CPU_ISOLATION", "nohz": "NO_HZ_FULL", "rcu": "RCU_NOCB_CPU"}


def isolating(words: Iterable[str]) -> list[Argument]:
    """Return the uses of the three arguments that are in force and have a value."""
    return [each for each in in_force(words) if each.name in NAMES and each.value]


def kernel_list(text: str, last: int) -> Cpus | None:
    """Parse a CPU list of the kernel's command line, such as `managed_irq,2-N` or `0-15:2/4`.

    Return None if the kernel would refuse it, as it does one that goes beyond the `last` possible CPU.
    """
    cpus: set[int] = set()
    for part in filter(None, re.sub(r"^([A-Za-z_]{2,},)+", "", text).split(",")):
        span = re.sub(r"(?i)^all\b", "0-N", part).replace("N", str(last))
        if not (found := re.fullmatch(r"(\d+)(?:-(\d+)(?::(\d+)/([1-9]\d*))?)?", span)):
            return None
        first, end, used, group = int(found[1]), int(found[2] or found[1]), int(found[3] or 1), int(found[4] or 1)
        if not first <= end <= last or used > group:
            return None
        cpus.update(cpu for cpu in range(first, end + 1) if (cpu - first) % group < used)
    return Cpus(cpus)


def _effects(node: Reading, argument: Argument, listed: Cpus | None) -> dict[str, Cpus | None]:
    """Return the CPUs that have each kind of isolation which the argument asks for. None if that cannot be read.

    The kernel tells which CPUs are out of its scheduling domains and which are tickless. The list tells the rest.
    """
    hardware = node.hardware
    tickless = hardware.tickless or Cpus()
    if argument.name == "rcu_nocbs":
        threads = {thread.name for thread in node.threads_by_owner.get(KERNEL, [])}
        if threads and not any(name.startswith("rcuo") for name in threads):
            return {"rcu": Cpus()}
        return {"rcu": hardware.possible if listed is None else listed | tickless}  # A bad list offloads them all.
    known = {"domain": hardware.isolated, "nohz": tickless, "managed_irq": listed or Cpus()}
    return {flag: known[flag] for flag in sorted(isolation_flags(argument))}


def _mismatches(node: Reading) -> Iterator[Observation]:
    if not (possible := node.hardware.possible):
        yield Gap("the kernel does not say which CPUs are possible")
        return
    for argument in isolating(node.hardware.kernel_arguments):
        offender, listed = f"the kernel argument {argument}", kernel_list(str(argument.value), max(possible))
        effects = _effects(node, argument, listed)
        if None in effects.values():
            yield Gap(f"the kernel does not say which CPUs {argument} has isolated")
        elif ignored := [kind for kind, cpus in effects.items() if not cpus]:
            remedy = f"boot a kernel that was built with CONFIG_{BUILD_OPTIONS.get(ignored[0], 'CPU_ISOLATION')}"
            if not listed:
                remedy = f"list only CPUs that the node has, which are {named(possible)}, and reboot"
            yield cause(node, "kernel-argument", offender, victim_names(node), "is ignored by this kernel", remedy)
        else:
            isolated = [cpus for cpus in effects.values() if cpus]
            missed = node.watched - Cpus.intersection(*isolated)
            # To offload a reserved CPU's RCU callbacks takes nothing from it, or from a pinned one.
            covered = Cpus() if argument.name == "rcu_nocbs" else node.reserved & Cpus.union(*isolated)
            flaws = [f"leaves out the pinned {named(missed)}"] if missed else []
            flaws += [f"covers the reserved {named(covered)}"] if covered else []
            if flaws:
                victims = (each.name for each in node.victims_on(missed))
                yield cause(node, "kernel-argument", offender, victims, " and ".join(flaws), REMEDY)


ISOLATED_BY_THE_KERNEL = Check(
    id="ISO-05",
    then="those arguments cover every pinned CPU, and no reserved one",
    expected="kernel arguments that isolate the pinned CPUs, and no reserved one",
    kinds={"kernel-argument": 160},
    observe=_mismatches,
    examines=victim_names,
    basis=Basis((), (Part.ASSIGNMENTS, Part.KUBELET)),
)
