"""A node's state in figures: what is free on each NUMA node, and who has the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal

from support.cluster.pods import pod_title
from support.cpu.cpulist import union
from support.kubelet.admission import demand
from support.kubelet.model.applicant import Applicant, is_memory
from support.kubelet.model.hints import Group
from support.kubelet.model.state import NodeState
from support.kubelet.settings import WHOLE_CORES
from support.report.admission_view import Holding, NumaRoom


def plain(amount: Decimal | int) -> float | int:
    return int(amount) if amount == int(amount) else float(amount)


def rooms(state: NodeState, resources: Iterable[str]) -> list[NumaRoom]:
    """Return each NUMA node's figures for those of the resources that a manager hands out by NUMA node."""
    topology, resources = state.topology, list(resources)
    found = [NumaRoom(number=number) for number in topology.numa_nodes]
    for room in found:
        for name in resources:
            if figures := _figures(state, name, room.number):
                room.allocatable[name], room.free[name] = figures
        if state.cpus and "cpu" in room.free and WHOLE_CORES in state.settings.options:
            own = topology.cpus_by_numa_node.get(room.number, frozenset())
            room.free_cores = len(topology.whole_cores(state.cpus.free & own))
        if state.memory and "memory" in room.free:
            room.memory_group = sorted(state.memory.tied.get(room.number, ()))
    return found if found[0].free else []


def _figures(state: NodeState, resource: str, number: int) -> tuple[int, int] | None:
    if state.cpus and resource == "cpu":
        own = state.topology.cpus_by_numa_node.get(number, frozenset())
        return len(own - state.cpus.reserved), len(own & state.cpus.free)
    if state.memory and is_memory(resource):
        return state.memory.allocatable.get((resource, number), 0), state.memory.free.get((resource, number), 0)
    if (devices := state.devices.get(resource)) and any(devices.healthy):
        healthy, free = (sum(it for at, it in each.items() if number in at) for each in (devices.healthy, devices.free))
        return healthy, free
    return None


def holdings(state: NodeState, applicant: Applicant) -> list[Holding]:
    """Return who has what the pod needs, those with the most first. Of a resource that runs out, every request."""
    found = []
    for uid, pod in state.pods.items():
        for name, wanted in applicant.requests.items():
            held: Counter[Group] = Counter()
            for group, amount in _booked(state, uid, name) if name in applicant.managed else ():
                held[group] += amount
            amounts: dict[Group, Decimal | int] = dict(+held)
            if not amounts and wanted > state.unrequested.get(name, wanted) and (request := demand(pod, name)):
                amounts = {Group(): request}
            found += [
                (it / wanted, Holding(pod=pod_title(pod), resource=name, amount=plain(it), numa_nodes=sorted(group)))
                for group, it in amounts.items()
            ]
    weights: dict[str, Decimal] = {}
    for share, each in found:
        weights[each.pod] = weights.get(each.pod, Decimal()) + share
    return sorted((each for _, each in found), key=lambda each: (-weights[each.pod], each.pod, each.numa_nodes))


def _booked(state: NodeState, uid: str, resource: str) -> Iterator[tuple[Group, int]]:
    if state.cpus and resource == "cpu":
        shares = state.topology.share_by_numa_node(union(state.cpus.held.get(uid, {}).values()))
        yield from ((Group({number}), count) for number, count in shares.items())
    if state.memory:
        yield from ((each.group, each.size) for each in state.memory.held.get(uid, ()) if each.resource == resource)
    if resource in state.devices:
        yield from state.devices[resource].held.get(uid, {}).items()
