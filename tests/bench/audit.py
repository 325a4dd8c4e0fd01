"""Parsing and judging two readings and a sample of a constructed node of 256 CPUs, by every check of the audit"""

import time
from dataclasses import replace

from support.node.files import NodeFiles
from support.subjects.audit.diagnosis import diagnose
from tests.audit.nodes import Node
from tests.bench.measuring import show
from tests.cpu.machines import server

PINNED, THREADS_EACH = 60, 36
# The rest of what a cgroup has on the lab.
OTHER_FILES = {
    name: value
    for value, names in {
        "0": "memory.low memory.min cpu.idle cgroup.freeze cpu.max.burst cpu.weight.nice pids.current",
        "max": "cgroup.max.descendants cgroup.max.depth memory.swap.high memory.high hugetlb.2MB.max",
        "": "cpuset.cpus.exclusive rdma.max misc.max io.max cgroup.subtree_control",
        "domain": "cgroup.type",
        "member": "cpuset.cpus.partition",
        "default 100": "io.weight",
    }.items()
    for name in names.split()
}


def busy_node(containers, isolated):
    """Each container is one process, and the host has a tenth of the threads."""
    node, host = Node(server(cores=64), empty=True), "0-1" if isolated else "0-255"
    node.object["status"]["allocatable"] |= {"pods": str(containers)}
    shared = f"0-1,{2 * PINNED + 2}-255"
    for number in range(1, containers + 1):
        pinned = f"{2 * number}-{2 * number + 1}" if number <= PINNED else None
        pod = node.pod(f"pod-{number}", pinned, cpus=pinned or shared, sandbox=host)
        process = len(node.threads)
        for _ in range(THREADS_EACH - 2):
            node.thread("worker", pinned or shared, pod, ran=0.001, process=process)
        for _ in range(4):
            node.thread("daemon", host, f"/system.slice/unit-{number % 50}.service")
    for number in range(500):
        node.interrupt(30 + number, f"eth0-{number}", host, str(0 if isolated else number % 256))
    for files in node.tree.values():
        files |= OTHER_FILES
    if not isolated:
        node.thread("miner", "2", "/system.slice/miner.service", ran=0.3)
    return node


def main(folder, args):
    for isolated in (True, False):
        for containers in (250, 2500):
            node = busy_node(containers, isolated)
            taken = node.sampled()
            dumps = [each.dump for each in (taken.before.files, taken.files, *taken.tallies)]
            began = time.process_time()
            before, files, *tallies = map(NodeFiles, dumps)
            reading = node.reading(node.reading(files=before), files)
            findings, _, _ = diagnose(replace(reading, tallies=tuple(tallies), isolated=isolated))
            spent = time.process_time() - began
            title = f"{containers} containers, {len(node.threads)} threads, {'' if isolated else 'not '}isolated"
            show(title, f"{spent:.2f} s of CPU, {len(findings)} findings")
