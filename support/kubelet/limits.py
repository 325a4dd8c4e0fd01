"""The kubelet settings that a node's hardware rules out."""

from support.cpu.topology import Topology
from support.errors import NotRun
from support.kubelet.settings import BY_SOCKET, MOST_NUMA_NODES, STRICT_RESERVATION, KubeletSettings

MASK_BITS = 64  # The kubelet keeps a set of NUMA nodes in one machine word.


def require_suitable(topology: Topology, before: KubeletSettings, after: KubeletSettings) -> None:
    """Raise NotRun if a kubelet that runs with `before` would not start with `after`, or would stall.

    A kubelet tries every subset of the NUMA nodes for each pod, so the suite never raises max-allowable-numa-nodes.
    """
    if after.topology_policy not in ("none", before.topology_policy):
        advice = " unless its policy option max-allowable-numa-nodes says more"
        _require_few_numa_nodes(topology, "topology manager", after.most_numa_nodes, advice)
    if after.memory_policy not in ("None", before.memory_policy):
        _require_few_numa_nodes(topology, "memory manager", MOST_NUMA_NODES, ", since it tries every subset of them")
    added = after.options - before.options
    if BY_SOCKET in added and topology.sockets > len(topology.cpus_by_numa_node):
        raise NotRun(f"has more sockets than NUMA nodes, and a kubelet refuses {BY_SOCKET} there")
    if STRICT_RESERVATION in after.options and after.reserved(topology) >= topology.online:
        raise NotRun(f"would have no CPU for pods under {STRICT_RESERVATION}")


def _require_few_numa_nodes(topology: Topology, manager: str, most: int, why: str) -> None:
    if (count := len(topology.numa_nodes)) > most:
        raise NotRun(
            f"has {count} NUMA nodes, counting those without CPUs, and the {manager} is for at most {most}{why}"
        )
    if (highest := max(topology.numa_nodes)) >= MASK_BITS:
        raise NotRun(f"has a NUMA node numbered {highest}, and the {manager} knows only 0 to {MASK_BITS - 1}")
