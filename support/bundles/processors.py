"""What the probe of the topology would have printed. Where a bundle has only a part of sysfs, lscpu tells the rest."""

import re

from support.bundles.printout import Printout, patterns_in
from support.bundles.tree import Tree
from support.cpu.cpulist import Cpus, format_list, named
from support.errors import NotCaptured, SuiteError
from support.node.files import NodeFiles
from support.node.inspector import TOPOLOGY
from support.node.parts import Part
from support.node.sysfs_topology import CPU, NODE, online_cpus_of, siblings_of
from support.report.grouping import group_by

Rows = dict[int, dict[str, str]]  # The columns of `lscpu -e`, by CPU.


def print_topology(tree: Tree) -> Printout:
    found = Printout()
    found.copy(tree, *patterns_in(TOPOLOGY.text))
    listed = {path.split("/")[-2] for path in tree.glob(f"{NODE}[0-9]*/cpu[lm]*")}
    links = tree.glob(f"{CPU}/cpu[0-9]*/node[0-9]*")
    found.record("numa-link", [path for path in links if path.rpartition("/")[2] not in listed])
    files, rows = found.files(), _lscpu(tree)
    try:
        online = online_cpus_of(files)
    except SuiteError:
        raise NotCaptured(CPU) from None
    if unknown := Cpus(cpu for cpu in online if siblings_of(files, cpu) is None):
        if not online <= rows.keys():
            raise NotCaptured(f"the topology of {named(unknown)}")
        found.texts |= _cores(files, {cpu: rows[cpu] for cpu in online})
    if not listed:
        found.texts |= (numa_nodes := _numa_nodes(tree, online, rows))
        if not (numa_nodes or "numa-link" in found.texts):
            found.lacks.add(Part.NUMA)
    return found


def _lscpu(tree: Tree) -> Rows:
    heading, *lines = tree.first_text("sos_commands/processor/lscpu_-ae").lower().split("\n")
    rows = (dict(zip(heading.split(), line.split(), strict=False)) for line in lines)
    return {
        int(row["cpu"]): row for row in rows if all(row.get(key, "").isdecimal() for key in ("cpu", "socket", "core"))
    }


def _cores(files: NodeFiles, rows: Rows) -> dict[str, str]:
    """Return the files of every CPU, since sos copies only 64. lscpu must agree with those that are there."""
    texts = {}
    for (socket, _), cpus in group_by(rows, lambda cpu: (rows[cpu]["socket"], rows[cpu]["core"])).items():
        for cpu in cpus:
            if siblings_of(files, cpu) not in (None, Cpus(cpus)):  # lscpu numbers each type of core from 0.
                raise NotCaptured("the topology of some CPUs, of which lscpu's account is ambiguous")
            texts[f"{CPU}/cpu{cpu}/topology/thread_siblings_list"] = format_list(cpus)
            texts[f"{CPU}/cpu{cpu}/topology/physical_package_id"] = socket
    for cache, cpus in group_by(rows, lambda cpu: rows[cpu].get("l1d:l1i:l2:l3", "").rpartition(":")[2]).items():
        texts |= {f"{CPU}/cpu{cpu}/cache/index3/shared_cpu_list": format_list(cpus) for cpu in cpus if cache}
    return texts


def _numa_nodes(tree: Tree, online: Cpus, rows: Rows) -> dict[str, str]:
    """Return each NUMA node's list of CPUs from lscpu, since sos copies those only where numactl is installed."""
    listed = dict(re.findall(r"NUMA node(\d+) CPU\(s\): *(.*)", tree.first_text("sos_commands/processor/lscpu")))
    if not listed and all(rows.get(cpu, {}).get("node", "").isdecimal() for cpu in online):
        listed = {number: format_list(cpus) for number, cpus in group_by(online, lambda cpu: rows[cpu]["node"]).items()}
    return {f"{NODE}{number}/cpulist": cpus for number, cpus in listed.items()}
