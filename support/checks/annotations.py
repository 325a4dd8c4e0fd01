"""Checks that a pinned container has what its pod's annotations ask of CRI-O."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, Gap, Note, Observation, cause, examined_names, symptoms
from support.checks.cgroup_levels import partitions_of
from support.checks.interrupts import accepts_interrupts, default_affinity, routed_to
from support.checks.quota import quota_text
from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, named
from support.node import crio
from support.node.cgroup_tree import CGROUP_TREE
from support.node.grants import cpuset_of, grant_of
from support.node.reading import Reading


def _remedy(annotation: str) -> str:
    return f"give the pod a runtime class whose handler has {annotation} in its allowed_annotations, and recreate it"


def _unkept(node: Reading) -> Iterator[Observation]:
    spared = []
    for each in node.examined:
        asked = crio.asked(node.pods_by_uid[each.pod_uid], each)
        if asked and not each.pinned:
            yield Note(f"{each.name} is not pinned, so {' and '.join(asked)} is not judged for it")
            continue
        if crio.QUOTA in asked and (quota := each.cgroup.quota or each.cgroup.pod_quota):
            yield _broken(node, each, crio.QUOTA, f"has {quota_text(quota)}", "wrong-quota", "throttled")
        if crio.SHARED in asked and (lacking := (grant_of(each).shared or Cpus()) - cpuset_of(each)):
            yield _broken(node, each, crio.SHARED, f"lacks the shared {named(lacking)}", "wrong-cpuset-value")
        if crio.LOAD_BALANCING in asked:
            yield from _balanced(node, each)
        if crio.INTERRUPTS in asked:
            spared.append(each)
    for found in routed_to(node, spared) if spared else ():
        if not isinstance(found, Note):
            yield _interrupted(node, found, spared) if isinstance(found, Cause) else found


def _interrupted(node: Reading, found: Cause, spared: list[RunningContainer]) -> Cause:
    """CRI-O takes the CPUs out of the default affinity, and leaves it to irqbalance to move what is there already."""
    victims = [each for each in spared if each.name in found.victims]
    is_ignored = any((each.cgroup.cpus - accepts_interrupts(node, each)) & default_affinity(node) for each in victims)
    remedy = _remedy(crio.INTERRUPTS) if is_ignored else found.remedy
    evidence, explains = f"{found.evidence}, in spite of {crio.INTERRUPTS}", symptoms("interrupt", by=[found.offender])
    age = max(node.ages[each.name] for each in victims)
    return cause(node, "unkept-annotation", found.offender, found.victims, evidence, remedy, explains=explains, age=age)


def _broken(node: Reading, container: RunningContainer, annotation: str, flaw: str, *kinds: str) -> Cause:
    name, offender = container.name, f"{annotation} of {container.name}"
    evidence, explains = f"is not in effect: it {flaw}", symptoms(*kinds, of=[name]) if kinds else None
    return cause(node, "unkept-annotation", offender, [name], evidence, _remedy(annotation), explains=explains)


def _balanced(node: Reading, container: RunningContainer) -> Iterator[Observation]:
    tree, cpus = CGROUP_TREE.of(node.files), container.cgroup.cpus
    if not (files := tree.settings.get(node.cgroup_of(container))):
        yield Gap(f"the cgroup of {container.name} cannot be read")
    elif not (
        "isolated" in partitions_of(node, container)
        or files.get("cpuset.sched_load_balance") == "0"
        or cpus <= (node.hardware.isolated or Cpus())
    ):
        yield _broken(node, container, crio.LOAD_BALANCING, f"has {named(cpus)} in no isolated cpuset partition")


AS_ANNOTATED = Check(
    id="AUDIT-09",
    then="each container has what its pod's annotations ask of CRI-O",
    expected="containers that have what their pods' annotations ask of CRI-O",
    kinds={"unkept-annotation": 14},
    observe=_unkept,
    examines=examined_names,
    about="pods",
    probes=[CGROUP_TREE],
    settles=True,
    explaining=True,
    drawn=False,
)
