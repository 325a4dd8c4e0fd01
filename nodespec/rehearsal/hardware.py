"""The lab's options for the clone of a node."""

import math
from collections.abc import Iterable
from dataclasses import replace

from lab.options import Options
from lab.shape.checks import PAGE_MIB, SPARE_MIB_FOR_1G
from nodespec.rehearsal.cpus import KeptCpus
from support.cpu.cpulist import format_list, parse_list
from support.errors import NotRun
from support.kube.kinds import Object
from support.kube.requests import containers_by_role
from support.node.kernel_command_line import Argument, in_force
from support.node.reading import Reading
from support.quantities import quantity
from support.workloads.supplies import page_size

Pages = dict[str, dict[int, int]]  # By resource and NUMA node.
MEBIBYTES = 2048  # Of each NUMA node, apart from its huge pages.
MOST_PAGES = {"hugepages-2Mi": 128, "hugepages-1Gi": 4}  # On a NUMA node, before each container's is rounded up.
# Most other kernel arguments are about the node's own disks and devices, or would stall an emulated one.
_WITH_CPUS = {"isolcpus", "nohz_full", "rcu_nocbs", "irqaffinity", "workqueue.unbound_cpus", "systemd.cpu_affinity"}
_AS_THEY_ARE = {"nohz", "skew_tick", "transparent_hugepage", "numa_balancing", "psi", "cgroup_disable"}


def share_of_pages(node: Reading, resource: str) -> float:
    most = max(each.huge_bytes.get(resource, 0) for each in node.hardware.memory.values()) // page_size(resource)
    return min(MOST_PAGES[resource] / max(most, 1), 1)


def pages_of(node: Reading, pods: Iterable[Object]) -> Pages:
    """Return the clone's huge pages, by the node's NUMA numbers. They have room for requests that are rounded up."""
    containers = (each for pod in pods for _, each in containers_by_role(pod["spec"]))
    limits = (item for each in containers for item in each.get("resources", {}).get("limits", {}).items())
    asked = [(name, quantity(amount)) for name, amount in limits if name.startswith("hugepages-") and quantity(amount)]
    if odd := {name for name, _ in asked} - MOST_PAGES.keys():
        raise NotRun(f"its pods have {min(odd)}, which the lab lacks")
    pages: Pages = {}
    for resource in MOST_PAGES:
        size, share = page_size(resource), share_of_pages(node, resource)
        rounded_up = sum(name == resource and int(amount) * share < size for name, amount in asked)
        counts = {number: each.huge_bytes.get(resource, 0) // size for number, each in node.hardware.memory.items()}
        if any(counts.values()):
            pages[resource] = {
                number: count and math.ceil(count * share) + rounded_up for number, count in counts.items()
            }
    return pages


def options_of(node: Reading, cpus: KeptCpus, pages: Pages) -> Options:
    """Each NUMA node boots with the most pages that any is to have."""
    cpuless = len(node.topology.numa_nodes) - len(node.topology.cpus_by_numa_node)
    shape = replace(cpus.shape, cpuless_numa_nodes=cpuless)
    most = {name.removeprefix("hugepages-").removesuffix("i"): max(each.values()) for name, each in pages.items()}
    plain = max(MEBIBYTES, SPARE_MIB_FOR_1G * ("1G" in most))
    return Options(
        nodes=1,
        like=shape,
        max_cpus=len(shape.cpus),
        memory=(plain + sum(PAGE_MIB[size] * count for size, count in most.items())) * shape.numa_nodes,
        hugepages=most,
        kernel_args=" ".join(filter(None, (_cloned(each, cpus) for each in in_force(node.hardware.kernel_arguments)))),
        cgroup_driver=node.settings.config.get("cgroupDriver", Options.cgroup_driver),
        without=("local-path", "nfd"),
    )


def _cloned(argument: Argument, cpus: KeptCpus) -> str:
    if argument.name in _AS_THEY_ARE and str(argument.value).replace(",", "").isalnum():
        return str(argument)
    if argument.name not in _WITH_CPUS:
        return ""
    parts = (argument.value or "").split(",")
    flags = [each for each in parts if each in ("domain", "managed_irq", "nohz")]
    try:
        kept = cpus.of(parse_list(",".join(each for each in parts if each not in flags)) & cpus.topology.online)
    except ValueError:  # The kernel has further forms, such as `2-N`.
        return ""
    return f"{argument.name}={','.join([*flags, format_list(kept)])}" if kept else ""
