"""The audit of a capture of constructed nodes with 100 containers each"""

from dataclasses import replace

from support.bundles import capture
from support.checks.cgroup_values import DEFAULTS
from tests.audit.nodes import Node
from tests.bench.measuring import measured, outcomes, show
from tests.cpu.machines import server

SIZES = (250, 1000)
CONTAINERS, PINNED, THREADS_EACH, INTERRUPTS = 100, 10, 10, 200
DAMAGED = 20  # One node in so many has findings.
# With these a cgroup has as many files as one on the lab.
FILES = {name: promise.value for name, promise in DEFAULTS.items() if not name.endswith(("_us", "_bytes", ".state"))}
OF_A_CONTAINER = {"memory.swap.max": 0, "memory.oom.group": 1}


def full_node(damaged):
    node, shared = Node(server(cores=16), empty=True), f"0-1,{2 * PINNED + 2}-63"
    for number in range(1, CONTAINERS + 1):
        pinned = f"{2 * number}-{2 * number + 1}" if number <= PINNED else None
        pod = node.pod(f"pod-{number}", pinned, cpus=pinned or shared)
        process = len(node.threads)
        for _ in range(THREADS_EACH - 2):
            node.thread("worker", pinned or shared, pod, ran=0.001, process=process)
        node.thread("daemon", "0-1", f"/system.slice/unit-{number % 25}.service")
    for number in range(INTERRUPTS):
        node.interrupt(30 + number, f"eth0-{number}", "2" if damaged and number < 4 else "0-1", rate=1)
    if damaged:
        node.cgroup_file(node.pods[0], "cpu.max", "1000 100000")
    for path in node.cgroups.values():
        node.tree[path] |= OF_A_CONTAINER
    node.tree = {path: FILES | files for path, files in node.tree.items()}
    return node


def write_fleet(path, count):
    """The nodes differ only in their names. The audit does not know that."""
    healthy, damaged = (full_node(each).sampled() for each in (False, True))
    with path.open("wb") as file, capture.writing(file) as writer:
        for number in range(count):
            reading, name = healthy if number % DAMAGED else damaged, f"node-{number:04}"
            reading.node_object["metadata"]["name"] = name
            writer.add(replace(reading, node=name))
    return path


def main(folder, args):
    folder.mkdir()
    for count in SIZES:
        path = write_fleet(folder / f"{count}.zip", count)
        run = measured(folder / str(count), "run", f"--from={path}", "-Disolated=all")
        figures = f"{run.seconds:.0f} s, {run.cpu_seconds:.0f} s of CPU, {run.megabytes} MB"
        show(f"{count} nodes, {path.stat().st_size / 1e6:.0f} MB", f"{figures}; {outcomes(run)}")
