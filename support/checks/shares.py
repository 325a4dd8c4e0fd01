"""What the checks of time share: from which share of a CPU a loss counts, and what keeps a sample from telling."""

from support.checks.base import Gap
from support.checks.host_threads import HIDDEN_HOST
from support.cpu.cpulist import Cpus, named
from support.node.owners import KERNEL
from support.node.reading import Reading
from support.node.waits import cgroups_in
from support.report.text import some_names

# Shares of one CPU's time.
NOTICEABLE = 0.05  # Less is never a finding.
HELD_UP = 0.1  # The container has suffered from a visitor if it has waited, and the visitor has run, for this long.
LARGE = 0.25  # From here on a visitor counts even while the container had no use for the CPU.
NO_SAMPLE = Gap("there is no sample of time")


def gaps_in_time(node: Reading) -> list[Gap]:
    """Return what keeps the sample from telling where the pinned CPUs' time went."""
    if not (sample := node.sample):
        return [NO_SAMPLE]
    if not sample.timed:
        return [Gap("the kernel does not count how long threads run, as without CONFIG_SCHED_INFO")]
    if KERNEL not in node.threads_by_owner:
        return [HIDDEN_HOST]
    late = (each.name for each in node.victims if not cgroups_in(node, each))
    return [Gap(f"{name} started after the sample of time") for name in late]


def took(shares: dict[int, float], seconds: float) -> str:
    """Return the text of some CPUs' shares, such as `52% of CPU 2 and 7% of CPU 3 in 2.1 s`."""
    largest = sorted((cpu for cpu in shares if shares[cpu] >= 0.005), key=lambda cpu: -shares[cpu])
    told = some_names([f"{shares[cpu]:.0%} of CPU {cpu}" for cpu in largest], 3)
    return f"{told or f'under 1% of {named(Cpus(shares))}'} in {seconds:.1f} s"


def seconds_of(node: Reading) -> float:
    return node.sample.seconds if node.sample else 0
