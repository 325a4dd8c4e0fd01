"""What Kubernetes promises the containers that are on a node, as the specification's own Thens."""

from collections.abc import Iterator

from nodespec.explorer.phrases import Line, Phrase
from support.checks.locality import promises_local_memory
from support.checks.quota import NO_QUOTA
from support.checks.whole_cores import WHOLE_CORES_ONLY
from support.cpu.cpulist import Cpus
from support.kubelet.settings import STRICT_RESERVATION
from support.workloads.containers import Container, Workloads

ACROSS_CORES = "distribute-cpus-across-cores"


def is_pinned(workloads: Workloads, container: Container) -> bool:
    static = workloads.target.kubelet.settings.policy == "static"
    return static and container.workload.request.qos == "guaranteed" and workloads.asked_for(container) > 0


def promises(workloads: Workloads, running: bool) -> Iterator[Line]:
    """Yield the Thens that must hold now, the newest container's first. Some are only for pods that run."""
    for container in reversed(workloads.lasting()) if workloads.all else ():
        about = _about_pinned if is_pinned(workloads, container) else _about_shared
        claims = [*about(workloads, container), *_about_memory(workloads, container)]
        claims += _about_running(workloads, container) if running else ()
        other = _first_pinned(workloads, container).request.name
        yield from (claim.line(name=container.request.name, other=other) for claim in claims)


def promises_at_admission(workloads: Workloads, free_before: Cpus) -> Iterator[Line]:
    """Yield the Thens about the newest pod that depend on which CPUs were free before it."""
    pod, topology = workloads.newest, workloads.target.topology
    first = Container(pod, pod.request.containers[0])
    spreads = ACROSS_CORES in workloads.target.kubelet.settings.options
    if spreads and first.request.role != "init" and is_pinned(workloads, first):
        # It is promised only within the NUMA node that the kubelet has chosen.
        homes = [cpus for cpus in topology.cpus_by_numa_node.values() if workloads.allocation(first).cpus <= cpus]
        if homes and 1 < workloads.asked_for(first) <= len(topology.whole_cores(free_before & homes[0])):
            yield Phrase.SPREAD.line(name=first.request.name)


def _about_pinned(workloads: Workloads, container: Container) -> Iterator[Phrase]:
    settings = workloads.target.kubelet.settings
    yield Phrase.EXCLUSIVE
    if WHOLE_CORES_ONLY.applies(settings):
        yield Phrase.WHOLE_CORES
    if settings.topology_policy == "single-numa-node":
        yield Phrase.ONE_NUMA_NODE
        if promises_local_memory(settings):
            yield Phrase.LOCAL_MEMORY
        if container.request.devices:
            yield Phrase.NEAR_DEVICES
        if settings.topology_scope == "pod" and _first_pinned(workloads, container) != container:
            yield Phrase.BESIDE


def _first_pinned(workloads: Workloads, container: Container) -> Container:
    """Return the first pinned container of the same pod, or else this one."""
    siblings = (each for each in workloads.lasting() if each.workload is container.workload)
    return next((each for each in siblings if is_pinned(workloads, each)), container)


def _about_shared(workloads: Workloads, container: Container) -> Iterator[Phrase]:
    if STRICT_RESERVATION not in workloads.target.kubelet.settings.options:
        yield Phrase.POOL
    elif workloads.snapshot().unreserved_pool:  # Otherwise no cpuset is right, and the pinned container's Then says so.
        yield Phrase.STRICT_POOL


def _about_memory(workloads: Workloads, container: Container) -> Iterator[Phrase]:
    settings = workloads.target.kubelet.settings
    if settings.memory_policy != "Static":
        yield Phrase.ALL_MEMORY
    elif container.workload.request.qos == "guaranteed" and settings.topology_policy == "single-numa-node":
        yield Phrase.MEMORY_OF_ONE


def _about_running(workloads: Workloads, container: Container) -> Iterator[Phrase]:
    settings = workloads.target.kubelet.settings
    if container.request.devices:
        yield Phrase.OWN_DEVICES
    if settings.enforces_quotas and not is_pinned(workloads, container):
        yield Phrase.QUOTA
    elif NO_QUOTA.applies(settings):
        yield Phrase.NO_QUOTA
