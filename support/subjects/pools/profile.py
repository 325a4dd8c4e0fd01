"""Writes a feature that states what one node is, as the standard for its pool."""

import re
from collections.abc import Iterable, Sequence

from support.step_data import Table
from support.subjects.pools import kernel_arguments, tables
from support.subjects.pools.configuration import NodeConfiguration
from support.subjects.pools.kubelet_values import setting_of, written

# The settings that decide what a pod gets of the hardware. The others may be secret, or differ from node to node.
SETTINGS = """
    cpuManagerPolicy cpuManagerPolicyOptions cpuManagerReconcilePeriod reservedSystemCPUs cpuCFSQuota cpuCFSQuotaPeriod
    topologyManagerPolicy topologyManagerScope topologyManagerPolicyOptions memoryManagerPolicy reservedMemory
    kubeReserved systemReserved evictionHard enforceNodeAllocatable cgroupDriver maxPods failSwapOn featureGates
""".split()  # noqa: SIM905
_INDIVIDUAL_LABEL = re.compile(r"(?i)nodespec\.test/.*|(.*\W)?(hostname|zone|zone-id|region|rack|uuid|serial)")


def profile_of(node: NodeConfiguration) -> str:
    """Return the text of a feature that the node passes, and that fails on a node which differs."""
    settings = [(key, written(setting_of(node.kubelet, key))) for key in SETTINGS]
    arguments = [
        (word if " " not in word else f'"{word}"',) for word in kernel_arguments.shareable(node.kernel_arguments)
    ]
    pages = [
        (size, str(count), str(numa_node))
        for size, counts in node.huge_pages.items()
        for numa_node, count in counts.items()
    ]
    labels = [
        (key, value)
        for key, value in sorted(node.labels.items())
        if node.name != value and not _INDIVIDUAL_LABEL.fullmatch(key)
    ]
    parts: list[tuple[str, str, Table, Sequence[Sequence[str]]]] = [
        ("Kubelet settings", "these kubelet settings", tables.SETTINGS, settings),
        ("Kernel arguments", "these kernel arguments and no others", tables.ARGUMENTS, arguments),
        ("Huge pages", "these huge pages", tables.HUGE_PAGES, pages),
        ("Labels", "these labels", tables.LABELS, labels),
        ("Versions", "these versions", tables.VERSIONS, list(node.versions.items())),
        ("Processors", "these processors", tables.HARDWARE, list(node.topology.summary().items())),
    ]
    head = f"Feature: Nodes like {node.name}\n  Each node of the pool is set up as {node.name} is.\n"
    return head + "".join(_scenario(number, *part) for number, part in enumerate(parts, 1) if part[-1])


def _scenario(number: int, name: str, what: str, columns: Table, rows: Iterable[Sequence[str]]) -> str:
    lines = [[cell.replace("|", "\\|") for cell in row] for row in ((*columns.required, *columns.optional), *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = "".join(f"      | {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
    return f"\n  @PROFILE-{number:02}\n  Scenario: {name}\n    Then every given node has {what}:\n{table}"
