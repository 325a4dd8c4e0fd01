"""Other people's pinned containers. Every mismatch names each offender."""

from collections.abc import Callable, Iterable, Iterator

from support.cpu.allocation import Allocation, Occupancy
from support.cpu.cpulist import named
from support.cpu.drawing import cpu_map, draw
from support.matchers.base import Expectation
from support.matchers.cpus import intrusions, splits, trespasses
from support.matchers.quotas import quota_text

Nodes = list[Occupancy]


def _each_pinned(expected: str, offences: Callable[[Allocation], Iterable[str]]) -> Expectation[Nodes]:
    def complaints(nodes: Nodes) -> Iterator[str]:
        for node in nodes:
            for tenant in node.tenants:
                if tenant.pinned and not tenant.ours and (found := list(offences(Allocation(tenant, node)))):
                    yield f"{tenant.name} on {node.node} has {named(tenant.grant.cpus)}, and {', and '.join(found)}"

    def picture(nodes: Nodes) -> str:
        return "\n\n".join(f"  {node.node}\n{draw(cpu_map(node))}" for node in nodes if any(complaints([node])))

    return Expectation(f"pinned containers that {expected}", complaints, picture=picture)


def have_their_cpus_to_themselves() -> Expectation[Nodes]:
    return _each_pinned(
        "have no CPU that is shared, reserved or offline",
        lambda found: [*trespasses(found), *intrusions(found)],
    )


def agree_with_the_record() -> Expectation[Nodes]:
    def offences(found: Allocation) -> Iterator[str]:
        if found.tenant.recorded != found.cpus:
            yield f"the kubelet's record gives it {named(found.tenant.recorded or frozenset())}"
        if outside := found.affinity - found.cpus:
            yield f"its processes may run on {named(outside)}"

    return _each_pinned("have the CPUs that the kubelet has on record", offences)


def have_no_quota() -> Expectation[Nodes]:
    def offences(found: Allocation) -> Iterator[str]:
        for whose, quota in (("it", found.tenant.grant.quota), ("its pod", found.tenant.grant.pod_quota)):
            if quota:
                yield f"{whose} has {quota_text(quota)} (a pod from before an upgrade keeps that until it is recreated)"

    return _each_pinned("have no CPU quota", offences)


def have_whole_cores() -> Expectation[Nodes]:
    return _each_pinned("split no core", splits)
