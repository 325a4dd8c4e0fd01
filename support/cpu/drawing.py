"""Draws a node's CPUs, and who holds each, as text."""

from support.cpu.allocation import NodeSnapshot, RunningContainer
from support.cpu.cpulist import format_list
from support.cpu.picture import CpuMap, picture_of

CORES_IN_A_ROW = 6


def cpu_map(snapshot: NodeSnapshot, also: RunningContainer | None = None) -> CpuMap:
    """Return the map of the node's reserved CPUs and pinned containers. `also` is shown first, pinned or not."""
    topology = snapshot.topology
    shown = [container for container in snapshot.containers if container.pinned and container is not also]
    return CpuMap(
        cores={
            numa_node: [sorted(core.cpus) for core in topology.cores if core.numa_node == numa_node]
            for numa_node in topology.numa_nodes
        },
        reserved=sorted(snapshot.reserved),
        holders={container.name: sorted(container.cgroup.cpus) for container in ([also] if also else []) + shown},
    )


def draw(picture: CpuMap, width: int = 160) -> str:
    """Return the map as text. Each core appears as its CPU numbers and the holder of each: `2-3 [A A]`.

    The legend is wrapped at `width`.
    """
    drawn = picture_of(picture)

    def mark(cpu: int) -> str:
        return "".join(holder.mark for holder in drawn.holders_of(cpu))

    cells = {
        numa_node: [f"{format_list(core)} [{' '.join(map(mark, core))}]" for core in cores]
        for numa_node, cores in drawn.cores.items()
    }
    widest = max(len(cell) for row in cells.values() for cell in row)
    lines = []
    for numa_node, row in cells.items():
        for start in range(0, len(row) or 1, CORES_IN_A_ROW):
            cores = "  ".join(cell.rjust(widest) for cell in row[start : start + CORES_IN_A_ROW])
            lines.append(f"  {f'NUMA {numa_node}' if start == 0 else '':8} {cores or 'no CPUs'}")
    legend: list[str] = []
    for entry in (f"{holder.mark} {holder.name}" for holder in drawn.holders):
        if legend and len(legend[-1]) + 3 + len(entry) <= width:
            legend[-1] += f"   {entry}"
        else:
            legend.append(f"  {entry}")
    return "\n".join([*lines, *legend])
