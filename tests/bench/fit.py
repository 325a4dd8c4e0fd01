"""`fit` for a capture of constructed nodes with 256 CPUs, 8 NUMA nodes and 30 pods each"""

import json
from collections import Counter
from dataclasses import replace

from support.bundles import capture
from tests.admission.machines import BookedNode, container, write_manifest
from tests.bench.measuring import measured, show
from tests.cpu.machines import server

NODES, KINDS, PINNED, SHARED = 1000, 20, 10, 20
POLICIES = ("single-numa-node", "restricted", "best-effort")


def large_node(kind):
    """Each kind has its pinned pods elsewhere."""
    topology, policy = server(cores=16, numa_nodes=tuple(range(8))), POLICIES[kind % len(POLICIES)]
    node = BookedNode(topology, memory=65536, pages=4096, topologyManagerPolicy=policy)
    for number in range(PINNED):
        first = 8 * ((kind + 3 * number) % 31 + 1)
        node.pinned(f"pinned-{number}", f"{first}-{first + 1 + 2 * (number % 4)}")
    for number in range(SHARED):
        node.pod(f"shared-{number}", cpu="100m", guaranteed=False)
    return node


def write_fleet(path, count):
    """Nodes of one kind differ only in their names. `fit` does not know that."""
    readings = [large_node(kind).sampled() for kind in range(KINDS)]
    with path.open("wb") as file, capture.writing(file) as writer:
        for number in range(count):
            reading, name = readings[number % KINDS], f"node-{number:04}"
            reading.node_object["metadata"]["name"] = name
            writer.add(replace(reading, node=name))
    return path


def main(folder, args):
    folder.mkdir()
    path = write_fleet(folder / "fleet.zip", NODES)
    manifest = write_manifest(folder / "du.yaml", container("du", 12, "8Gi", pages="1Gi"))
    run = measured(folder / "fit", "fit", f"--from={path}", f"--filename={manifest}", "--output=json")
    nodes = json.loads(run.output[run.output.index("{") :])["nodes"]
    reasons = ", ".join(f"{count} {reason}" for reason, count in Counter(each["reason"] for each in nodes).items())
    figures = f"{run.seconds:.0f} s, {run.cpu_seconds:.0f} s of CPU, {run.megabytes} MB"
    show(f"{NODES} nodes, {sum(each['copies'] or 0 for each in nodes)} copies", f"{figures}; {reasons}")
