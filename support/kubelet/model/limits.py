"""The releases, options and pods of which the model knows too little to answer."""

from collections.abc import Iterator

from support.kubelet.model.applicant import Applicant, is_memory
from support.kubelet.model.cpu_choice import ACROSS_CORES, ACROSS_NUMA
from support.kubelet.model.state import NodeState
from support.kubelet.settings import BY_SOCKET, CLOSEST, OPTIONS, REJECTING, KubeletSettings

OLDEST, LAST_COMPARED, NEWEST = 30, 34, 37  # Releases after LAST_COMPARED are known only from their source.
TOPOLOGY_OPTIONS = {CLOSEST, "max-allowable-numa-nodes"}


def caveats(settings: KubeletSettings) -> Iterator[str]:
    if LAST_COMPARED < settings.minor <= NEWEST:
        yield f"the model was compared with real kubelets only up to 1.{LAST_COMPARED}, and this is 1.{settings.minor}"


def doubts(state: NodeState, applicant: Applicant) -> Iterator[str]:
    """Yield each reason why the model cannot answer for this pod on this node."""
    settings, managed = state.settings, applicant.managed
    yield from (state.gaps[name] for name in managed if name in state.gaps)
    if applicant.pod["spec"].get("resourceClaims"):
        yield "the pod has resource claims, which the scheduler and a DRA driver decide on"
    if applicant.has_pod_level_resources:
        yield from _of_pod_level(settings)
    elif "resources" in applicant.pod["spec"] and managed:
        yield "the pod has empty pod-level resources, with which some releases make it BestEffort"
    pins, books = state.cpus and "cpu" in managed, state.memory and any(map(is_memory, managed))
    devices = [state.devices[name] for name in managed if name in state.devices]
    if not (pins or books or devices):
        return
    if not (settings.version[0] == 1 and OLDEST <= settings.minor <= NEWEST):
        yield f"the model is of kubelets 1.{OLDEST} to 1.{NEWEST}, and this is {settings.version[0]}.{settings.minor}"
    yield from _of_topology_manager(settings)
    if pins:
        yield from _of_cpu_manager(state)
    for each in devices if settings.topology_policy in ("best-effort", "restricted") else ():
        if each.unhealthy and any(each.healthy) and applicant.whole.amounts[each.resource] > max(each.healthy.values()):
            yield f"some {each.resource} are unhealthy, and the kubelet's hints depend on where those are"
        without = set(state.topology.numa_nodes).difference(*each.healthy)
        if (
            settings.minor > LAST_COMPARED
            and any(each.healthy)
            and without
            and settings.topology_policy != "restricted"
        ):
            yield f"after 1.{LAST_COMPARED} the hints for {each.resource} may leave out NUMA nodes that have none"


def _of_pod_level(settings: KubeletSettings) -> Iterator[str]:
    gate = settings.gate("PodLevelResources")
    if gate is False or (gate is None and settings.minor < 34):
        yield "the pod has pod-level resources, which this kubelet has turned off"
    elif settings.gate("PodLevelResourceManagers") or settings.minor not in range(34, NEWEST + 1):
        yield "the pod has pod-level resources, and this kubelet's managers may act on them"


def _of_topology_manager(settings: KubeletSettings) -> Iterator[str]:
    if settings.topology_policy not in ("none", "best-effort", *REJECTING):
        yield f"the topology manager policy {settings.topology_policy} is not modelled"
    if settings.topology_scope not in ("container", "pod"):
        yield f"the topology manager scope {settings.topology_scope} is not modelled"
    for option in sorted(set(settings.config.get("topologyManagerPolicyOptions") or ()) - TOPOLOGY_OPTIONS):
        yield f"the topology manager option {option} is not modelled"


def _of_cpu_manager(state: NodeState) -> Iterator[str]:
    settings = state.settings
    for option in sorted(set(settings.config.get("cpuManagerPolicyOptions") or ()) - OPTIONS.keys()):
        yield f"the CPU policy option {option} is not modelled"
    if settings.minor > LAST_COMPARED:
        changed = {
            "on cores of different sizes": state.topology.is_uneven,
            f"with {ACROSS_CORES}": ACROSS_CORES in settings.options,
            f"with both {ACROSS_NUMA} and {BY_SOCKET}": {ACROSS_NUMA, BY_SOCKET} <= settings.options,
        }
        for where in (where for where, applies in changed.items() if applies):
            yield f"after 1.{LAST_COMPARED} a kubelet may choose other CPUs {where}"
