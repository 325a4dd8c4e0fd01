"""The CPU and NUMA topology that a node's sysfs shows, in the files of new kernels or of old ones."""

import re

from support.cpu.cpulist import Cpus, named, parse_list, parse_mask, union
from support.cpu.topology import Core, Topology
from support.errors import NotRun, SuiteError
from support.node.files import NodeFiles

CPU = "/sys/devices/system/cpu"
NODE = "/sys/devices/system/node/node"
_HAS_MEMORY = "/sys/devices/system/node/has_memory"


def topology_of(files: NodeFiles) -> Topology:
    """Return the node's topology. Raises NotRun if a CPU is in no NUMA node.

    Cores come from the sibling lists, since core ids have gaps and repeat across sockets.
    A CPU that several NUMA nodes claim belongs to the first.
    """
    online = online_cpus_of(files)
    listed = {
        number: _cpus_in(files, f"{NODE}{number}", "cpulist", "cpumap") or Cpus()
        for number in sorted(files.numbers(rf"{NODE}(\d+)/cpu(?:list|map)"))
    }
    numa_nodes = _with_offline_nodes(files, listed, online) or {0: online}
    if stray := online - union(numa_nodes.values()):
        raise NotRun(f"has {named(stray)} in no NUMA node, so its topology cannot be told")
    siblings = sorted({_required_siblings(files, cpu) & online for cpu in online}, key=min)
    sockets = _sockets(files, [min(cpus) for cpus in siblings])
    cores = (
        Core(cpus, next(number for number, own in numa_nodes.items() if min(cpus) in own), sockets[min(cpus)])
        for cpus in siblings
    )
    with_memory = parse_list(files.get(_HAS_MEMORY) or "") or frozenset(numa_nodes)
    memoryless = frozenset(
        number for number in numa_nodes if number not in with_memory or (listed and number not in listed)
    )
    caches = (_l3_cache_of(files, cpu) for cpu in online)
    distances = {
        (source, target): int(distance)
        for source in listed
        for target, distance in zip(listed, (files.get(f"{NODE}{source}/distance") or "").split(), strict=False)
    }
    l3_caches = tuple(sorted({cpus & online for cpus in caches if cpus and cpus & online}, key=min))
    return Topology(tuple(cores), tuple(sorted(numa_nodes)), memoryless, l3_caches, distances)


def online_cpus_of(files: NodeFiles) -> Cpus:
    """Without the kernel's list, a CPU is online unless its own file says otherwise. CPU 0 often has no such file."""
    if listed := parse_list(files.get(f"{CPU}/online") or ""):
        return listed
    if found := Cpus(cpu for cpu in _seen(files) if files.get(f"{CPU}/cpu{cpu}/online") != "0"):
        return found
    raise SuiteError(f"cannot read {CPU}/online on the node")


def offline_cpus_of(files: NodeFiles) -> Cpus:
    """Return the CPUs that are present but not online. The kernel's `offline` also lists those not plugged in."""
    return (parse_list(files.get(f"{CPU}/present") or "") or _seen(files)) - online_cpus_of(files)


def memory_nodes_of(files: NodeFiles) -> frozenset[int]:
    return parse_list(files.get(_HAS_MEMORY) or "0")


def siblings_of(files: NodeFiles, cpu: int) -> Cpus | None:
    """Return the threads of a CPU's core, or None if the files do not tell."""
    names = ("thread_siblings_list", "core_cpus_list", "thread_siblings", "core_cpus")
    return _cpus_in(files, f"{CPU}/cpu{cpu}/topology", *names)


def _required_siblings(files: NodeFiles, cpu: int) -> Cpus:
    if (found := siblings_of(files, cpu)) is None:
        raise SuiteError(f"cannot read {CPU}/cpu{cpu}/topology/thread_siblings_list on the node")
    return found | {cpu}


def _l3_cache_of(files: NodeFiles, cpu: int) -> Cpus | None:
    """Return the CPUs that share this one's L3 cache. Where the levels were not printed, that is index3."""
    for index in (3, 2, *range(4, 10)):
        folder = f"{CPU}/cpu{cpu}/cache/index{index}"
        if files.get(f"{folder}/level") in (("3", None) if index == 3 else ("3",)) and (
            found := _cpus_in(files, folder, "shared_cpu_list", "shared_cpu_map")
        ):
            return found
    return None


def _seen(files: NodeFiles) -> Cpus:
    return Cpus(files.numbers(rf"{CPU}/cpu(\d+)/.*"))


def _cpus_in(files: NodeFiles, folder: str, *names: str) -> Cpus | None:
    """Return the CPUs in the first of these files that is there. Each is a list or a mask, as its name says."""
    for name in names:
        if (text := files.get(f"{folder}/{name}")) is not None:
            return parse_list(text) if name.endswith("list") else parse_mask(text)
    return None


def _with_offline_nodes(files: NodeFiles, listed: dict[int, Cpus], online: Cpus) -> dict[int, Cpus]:
    """Add the NUMA nodes that have no folder, and to which an online CPU still has a link."""
    found, stray = dict(listed), online - union(listed.values())
    for cpu, number in re.findall(r"cpu(\d+)/node(\d+)", files.get("numa-link") or ""):
        if int(cpu) in stray:
            found[int(number)] = found.get(int(number), Cpus()) | {int(cpu)}
    return found


def _sockets(files: NodeFiles, cpus: list[int]) -> dict[int, int]:
    """Return the socket of each of these CPUs. Where the firmware numbers none, as on POWER, count them from 0."""
    ids = {cpu: int(files.get(f"{CPU}/cpu{cpu}/topology/physical_package_id") or -1) for cpu in cpus}
    if min(ids.values()) >= 0:
        return ids
    numbers: dict[object, int] = {}
    packages = {cpu: _cpus_in(files, f"{CPU}/cpu{cpu}/topology", "core_siblings") or ids[cpu] for cpu in cpus}
    return {cpu: numbers.setdefault(package, len(numbers)) for cpu, package in packages.items()}
