"""Asks the model only whether the topology manager finds NUMA nodes for some CPUs."""

from collections.abc import Sequence

from support.cpu.capacity import CpuCapacity
from support.cpu.cpulist import counted
from support.kubelet.model.applicant import Claim
from support.kubelet.model.cpu_choice import CpuChooser
from support.kubelet.model.cpu_manager import CpuManager
from support.kubelet.model.hints import merged
from support.kubelet.model.verdicts import Rejected, Unknown
from support.kubelet.settings import KubeletSettings


def lack_of_numa_nodes(capacity: CpuCapacity, settings: KubeletSettings, counts: Sequence[int]) -> str | None:
    """Return why containers or pods with these CPU counts, in order, would not all be aligned. None if they may be.

    The policy options are left out. What a kubelet refuses under those is for a scenario to find.
    """
    chooser = CpuChooser(capacity.topology, settings.changed({"cpuManagerPolicyOptions": None}))
    manager = CpuManager(chooser, capacity.reserved, capacity.pinnable, {})
    for placed, count in enumerate(counts):
        try:
            offer = manager.offer(count)
            hint = merged([offer], capacity.topology, settings)
            manager = manager.after("", Claim(str(placed), "app", {"cpu": count}), hint)
        except Unknown:
            return None
        except Rejected:
            may_span = offer.width > 1 and settings.topology_policy != "single-numa-node"
            wanted = (
                f"{counted(offer.width, 'NUMA node') if may_span else 'NUMA node'} with {counted(count, 'free CPU')}"
            )
            fit = f"has room for {placed} of the {len(counts)} pinned {settings.topology_scope}s: the next finds"
            return f"{fit if placed else 'has'} no {wanted}, as its topology manager demands"
    return None
