"""Checks that the memory and huge pages which pods were promised, and have not taken yet, are still there."""

from collections import Counter
from collections.abc import Iterator

from support.checks.base import Cause, Check, Gap, Note, Observation, cause, examined_names
from support.checks.cgroup_levels import is_misplaced, memory_blocks
from support.cpu.cpulist import format_list
from support.kubelet.cgroup_values import amount_in, huge_size, pod_amount
from support.node.cgroup_tree import CGROUP_TREE, ROOT, CgroupTree, parent_of, upwards
from support.node.owners import UNITS
from support.node.reading import Reading
from support.quantities import quantity
from support.report.text import size, some_names


def _shortfalls(node: Reading) -> Iterator[Observation]:
    tree = CGROUP_TREE.of(node.files)
    cgroups = {
        each.pod_uid: parent_of(node.cgroup_of(each)) for each in node.containers if not is_misplaced(node, each)
    }
    for resource, page in {
        pool.resource: pool.size for it in node.hardware.memory.values() for pool in it.huge_pages
    }.items():
        yield from _of_huge_pages(node, tree, cgroups, resource, page)
    yield from _of_memory(node, tree, cgroups)
    if node.is_whole and cgroups:
        yield from _limit_with_huge_pages(node, tree, next(iter(cgroups.values())))


def _promised(node: Reading, cgroups: dict[str, str], resource: str) -> dict[str, int]:
    amounts = {uid: pod_amount(node.pods_by_uid[uid]["spec"], "requests", resource) for uid in cgroups}
    return {uid: amount for uid, amount in amounts.items() if amount}


def _waiting(node: Reading, untaken: dict[str, int]) -> list[str]:
    return [each.name for each in node.examined if untaken.get(each.pod_uid, 0) > 0]


def _of_huge_pages(
    node: Reading, tree: CgroupTree, cgroups: dict[str, str], resource: str, page: int
) -> Iterator[Observation]:
    controller, untaken = huge_size(resource), {}
    for uid, amount in _promised(node, cgroups, resource).items():
        if (touched := tree.used(cgroups[uid], controller)) is not None:
            untaken[uid] = max(amount - max(touched, tree.used(cgroups[uid], f"{controller}.rsvd") or 0), 0)
        elif cgroups[uid] in tree.usage:
            yield Gap(f"the kernel does not count the {resource} of pods, as without the hugetlb controller")
            return
    pools = {n: pool for n, each in node.hardware.memory.items() for pool in each.huge_pages if pool.size == page}
    reserved = int(node.files.get(f"/sys/kernel/mm/hugepages/hugepages-{page // 1024}kB/resv_hugepages") or 0)
    groups = {frozenset(pools): untaken}
    for uid, numa_nodes in _numa_nodes(node, resource).items():
        if uid in untaken and numa_nodes < pools.keys():
            groups.setdefault(numa_nodes, {})[uid] = untaken[uid]
    for numa_nodes, owed in groups.items():
        is_all = numa_nodes == pools.keys()
        free = max(sum(pools[each].free for each in numa_nodes) - (reserved if is_all else 0), 0) * page
        if sum(owed.values()) > free and (victims := _waiting(node, owed)):
            where = "" if is_all else f" on NUMA node {format_list(numa_nodes)}"
            short = f"{size(free)} of {resource} are free{where}, and pods have yet to take {size(sum(owed.values()))}"
            yield _taken(node, tree, resource, victims, short, sum(each.total for each in pools.values()) * page)
            return


def _numa_nodes(node: Reading, resource: str) -> dict[str, frozenset[int]]:
    """Return the NUMA nodes to which the memory manager has bound each pod's pages."""
    blocks = {uid: [it for each in pod.values() for it in each] for uid, pod in memory_blocks(node).items()}
    found = {
        uid: frozenset(n for it in each if it.type == resource for n in it.numa_affinity)
        for uid, each in blocks.items()
    }
    return {uid: numa_nodes for uid, numa_nodes in found.items() if numa_nodes}


def _taken(node: Reading, tree: CgroupTree, resource: str, victims: list[str], short: str, total: int) -> Cause:
    """Return the cause of too few huge pages: who holds them, or a pool that has shrunk."""
    held: Counter[str] = Counter()
    for pid, amount in node.threads.huge_pages.items():
        if pid in node.threads.cgroups and not (owner := node.owners.of(node.threads.cgroups[pid])).pod_uid:
            held[owner.name] += amount
    remedy = "free those pages or add as many, and set the host's own apart with the kubelet's reservedMemory"
    if total < (capacity := int(quantity(node.node_object["status"]["capacity"].get(resource, 0)))) or not total:
        offender, evidence = f"the pool of {resource}", f"has shrunk to {size(total)} from {size(capacity)}"
        remedy = "write the earlier number to nr_hugepages, and find what changed it"
    elif held:
        ((offender, amount),) = held.most_common(1)
        others = f", beside {some_names(sorted(held.keys() - {offender}), 3)}" if len(held) > 1 else ""
        evidence = f"holds {size(amount)} of huge pages{others}"
    else:
        tops = [path for path in tree.usage if parent_of(path) == ROOT != path and "kubepods" not in path]
        charged = [path for path in tops if tree.used(path, huge_size(resource))]
        offender = "a file in a hugetlbfs mount, a shared memory segment or a mapping"
        evidence = "holds huge pages that no process of the host has touched"
        evidence += f", charged to {some_names(charged, 3)}" if charged else ""
        remedy = f"look in `grep hugetlbfs /proc/mounts` and `ipcs -m`, and {remedy}"
    return cause(node, "huge-pages-taken", offender, victims, f"{evidence}: {short}", remedy)


def _of_memory(node: Reading, tree: CgroupTree, cgroups: dict[str, str]) -> Iterator[Observation]:
    """What pods use beyond their requests counts as free, since the kubelet evicts those first."""
    if not (available := node.files.fields("/proc/meminfo", ":").get("MemAvailable")):
        yield Gap("the kernel does not say how much memory is available")
        return
    promised, free = _promised(node, cgroups, "memory"), int(available.split()[0]) * 1024
    untaken = {
        uid: promised.get(uid, 0) - used for uid in cgroups if (used := tree.used(cgroups[uid], "memory")) is not None
    }
    if (owed := sum(untaken.values())) > free and (victims := _waiting(node, untaken)):
        units = {
            path: tree.used(path, "memory") or 0
            for path in tree.usage
            if path.endswith(UNITS) and not node.owners.of(path).pod_uid
        }
        largest = max(units, key=units.__getitem__, default=None)
        offender, has = (
            (node.owners.of(largest).name, f"holds {size(units[largest])}, the most of the host's units")
            if largest
            else ("the host", "holds more than is reserved")
        )
        evidence = (
            f"{has}: {size(free)} of memory are available, and pods have yet to take {size(owed)} of their requests"
        )
        remedy = f"free {size(owed - free)} on the host, and raise the kubelet's systemReserved to what the host uses"
        yield cause(node, "memory-taken", offender, victims, evidence, remedy)


def _limit_with_huge_pages(node: Reading, tree: CgroupTree, pod: str) -> Iterator[Note]:
    top = next((each for each in upwards(pod) if each.removesuffix(".slice").endswith("kubepods")), "")
    files, memory = tree.settings.get(top, {}), node.hardware.memory.values()
    limit = amount_in(files.get("memory.max") or files.get("memory.limit_in_bytes") or "max")
    huge = sum(amount for each in memory for amount in each.huge_bytes.values())
    if huge and sum(each.total for each in memory) - huge - node.settings.held_back("memory") < limit < float("inf"):
        yield Note(
            f"the limit on all pods' memory, {size(int(limit))}, includes the {size(huge)} of huge pages, so pods can "
            "take that much from what is reserved for the host (kubernetes issue 84426)"
        )


MEMORY_IS_THERE = Check(
    id="AUDIT-09",
    then="the memory and huge pages that pods have yet to take are still free",
    expected="containers whose promised memory and huge pages are still there",
    kinds={"huge-pages-taken": 45, "memory-taken": 47},
    observe=_shortfalls,
    examines=examined_names,
    about="pods",
    probes=[CGROUP_TREE],
    drawn=False,
)
