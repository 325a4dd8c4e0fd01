"""What Kubernetes promises the containers that are on a node, as the specification's own Thens."""

from collections.abc import Iterator

from support.cpu.cpulist import Cpus
from support.kubelet.settings import STRICT_RESERVATION, WHOLE_CORES
from support.workloads.containers import Container, Workloads

ACROSS_CORES = "distribute-cpus-across-cores"


def who(container: Container) -> str:
    return f'the container "{container.request.name}"'


def is_pinned(workloads: Workloads, container: Container) -> bool:
    static = workloads.target.kubelet.settings.policy == "static"
    return static and container.workload.request.qos == "guaranteed" and workloads.asked_for(container) > 0


def promises(workloads: Workloads, running: bool) -> Iterator[str]:
    """Yield the Thens that must hold now, the newest container's first. Some are only for pods that run."""
    for container in reversed(workloads.lasting()) if workloads.all else ():
        about = _about_pinned if is_pinned(workloads, container) else _about_shared
        claims = [*about(workloads, container), *_about_memory(workloads, container)]
        claims += _about_running(workloads, container) if running else ()
        yield from (f"{who(container)} {claim}" for claim in claims)


def promises_at_admission(workloads: Workloads, free_before: Cpus) -> Iterator[str]:
    """Yield the Thens about the newest pod that depend on which CPUs were free before it."""
    pod, topology = workloads.newest, workloads.target.topology
    first = Container(pod, pod.request.containers[0])
    spreads = ACROSS_CORES in workloads.target.kubelet.settings.options
    if spreads and first.request.role != "init" and is_pinned(workloads, first):
        # It is promised only within the NUMA node that the kubelet has chosen.
        homes = [cpus for cpus in topology.cpus_by_numa_node.values() if workloads.allocation(first).cpus <= cpus]
        if homes and 1 < workloads.asked_for(first) <= len(topology.whole_cores(free_before & homes[0])):
            yield f"{who(first)} has no two CPUs on one core"


def _about_pinned(workloads: Workloads, container: Container) -> Iterator[str]:
    settings = workloads.target.kubelet.settings
    yield "has what it asked for to itself"
    if WHOLE_CORES in settings.options:
        yield "has whole cores"
    if settings.topology_policy == "single-numa-node":
        yield "has CPUs of 1 NUMA node"
        if settings.memory_policy == "Static":
            yield "may use only the memory next to its CPUs"
        if _has_devices(container):
            yield "has its CPUs on the NUMA node where the kernel has its devices"
        siblings = (each for each in workloads.lasting() if each.workload is container.workload)
        first = next(each for each in siblings if is_pinned(workloads, each))
        if settings.topology_scope == "pod" and first != container:
            yield f"is on the NUMA node of {who(first)}"


def _about_shared(workloads: Workloads, container: Container) -> Iterator[str]:
    if STRICT_RESERVATION not in workloads.target.kubelet.settings.options:
        yield "may run on every CPU that is not pinned, the reserved ones included"
    elif workloads.snapshot().unreserved_pool:  # Otherwise no cpuset is right, and the pinned container's Then says so.
        yield "may run on every CPU that is neither pinned nor reserved"


def _about_memory(workloads: Workloads, container: Container) -> Iterator[str]:
    settings = workloads.target.kubelet.settings
    if settings.memory_policy != "Static":
        yield "may use the memory of every NUMA node"
    elif container.workload.request.qos == "guaranteed" and settings.topology_policy == "single-numa-node":
        yield "may use the memory of 1 NUMA node"


def _about_running(workloads: Workloads, container: Container) -> Iterator[str]:
    settings = workloads.target.kubelet.settings
    if _has_devices(container):
        yield "has the devices that it asked for to itself"
    if settings.enforces_quotas and not is_pinned(workloads, container):
        yield "has the CPU quota that it asked for"
    elif settings.exempts_pinned_from_quota:
        yield "has no CPU quota"


def _has_devices(container: Container) -> bool:
    return any("/" in name for name in container.request.resources)
