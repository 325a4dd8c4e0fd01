"""Checks of the cgroups of pinned containers that the run did not create."""

from collections.abc import Callable, Iterable, Iterator

from support.checks.base import Cause, Check, given_the_checkpoint
from support.cpu.allocation import Allocation, NodeSnapshot
from support.cpu.cpulist import counted, named
from support.matchers.cpus import splits, trespasses
from support.report.text import some_names
from support.subjects.cpu_manager.quotas import quota_text

Nodes = list[NodeSnapshot]


def audited(node: NodeSnapshot) -> list[Allocation]:
    """Return the allocations of the node's pinned containers, except the run's own."""
    return [Allocation(container, node) for container in node.containers if container.pinned and not container.ours]


def _each_pinned(
    kind: str, expected: str, offences: Callable[[Allocation], Iterable[str]], remedy: str, by_checkpoint: bool = False
) -> Check[NodeSnapshot]:
    def observe(node: NodeSnapshot) -> Iterator[Cause]:
        for each in audited(node):
            if found := list(offences(each)):
                name, evidence = each.container.name, f"has {named(each.cpus)}, and {', and '.join(found)}"
                text = f"{each.title} {evidence}. Remedy: {remedy}"
                yield Cause(kind, text, node.node, each.title, name, (name,), evidence, remedy)

    return Check(
        f"pinned containers that {expected}",
        given_the_checkpoint(observe) if by_checkpoint else observe,
        lambda node: [each.container.name for each in audited(node)],
    )


def have_their_cpus_to_themselves() -> Check[NodeSnapshot]:
    def offences(found: Allocation) -> Iterator[str]:
        yield from trespasses(found)
        if others := [each for each in found.neighbours if not found.cpus.isdisjoint(each.cgroup.cpus)]:
            common = frozenset(cpu for cpu in found.cpus if any(cpu in each.cgroup.cpus for each in others))
            yield f"{some_names([each.name for each in others], 5)} may run on {named(common)} too"

    remedy = "recreate the pod whose cpuset is wrong, since the kubelet never updates an ephemeral container or a drift"
    return _each_pinned("not-exclusive", "have no CPU that is shared, reserved or offline", offences, remedy)


def agree_with_the_checkpoint() -> Check[NodeSnapshot]:
    def offences(found: Allocation) -> Iterator[str]:
        if found.container.checkpointed != found.cpus:
            yield f"the kubelet's checkpoint gives it {named(found.container.checkpointed or frozenset())}"
        if outside := found.affinity - found.cpus:
            yield f"its processes may run on {named(outside)}"

    remedy = "find what else writes its cpuset, such as an NRI plugin, and recreate the pod"
    return _each_pinned(
        "not-as-checkpointed",
        "have the CPUs that the kubelet's checkpoint gives them",
        offences,
        remedy,
        by_checkpoint=True,
    )


def have_as_many_cpus_as_allocated() -> Check[NodeSnapshot]:
    def offences(found: Allocation) -> Iterator[str]:
        allocated = found.container.millicpus
        if allocated and allocated != 1000 * len(found.cpus):
            yield f"it was allocated {counted(allocated // 1000) if allocated % 1000 == 0 else f'{allocated}m'}"

    return _each_pinned("wrong-cpu-count", "have as many CPUs as they were allocated", offences, "recreate the pod")


def have_no_quota() -> Check[NodeSnapshot]:
    def offences(found: Allocation) -> Iterator[str]:
        for whose, quota in (("it", found.container.cgroup.quota), ("its pod", found.container.cgroup.pod_quota)):
            if quota:
                yield f"{whose} has {quota_text(quota)}"

    remedy = "recreate the pod, since one from before an upgrade keeps its quota"
    return _each_pinned("wrong-quota", "have no CPU quota", offences, remedy)


def have_whole_cores() -> Check[NodeSnapshot]:
    remedy = "recreate the pod, since one from before full-pcpus-only keeps its CPUs"
    return _each_pinned("split-core", "split no core", splits, remedy)
