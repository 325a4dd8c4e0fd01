"""Puts one reading through every check of the audit, and ranks the causes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from support.checks import (
    checkpoints,
    cpu_contention,
    interrupts,
    intruders,
    kernel_arguments,
    kubelet_files,
    locality,
    pinning,
    readmission,
    siblings,
)
from support.checks.base import Cause, Check, Gap, Note, Observation, cause, victim_names
from support.cluster.pods import pod_title
from support.deadlines import Wait
from support.kubelet.settings import WHOLE_CORES
from support.node.reading import Reading
from support.report.text import plural
from support.report.view import CauseView
from support.subjects.audit import matchers
from support.subjects.audit.confirmation import age_of, key_of

# The kinds of cause, the worst first. Those that concern the kubelet's next start come after these.
WORST_FIRST = [
    "real-time-thread",
    "not-pinned",
    "not-exclusive",
    "not-as-checkpointed",
    "wrong-cpu-count",
    "throttled",
    "squeezed",
    "inherited-affinity",
    "host-thread",
    "interrupt",
    "remote-memory",
    "remote-device",
    "shared-core",
    "split-core",
    "wrong-quota",
    "sandbox",
    "kernel-argument",
]


def throttled_in_sample(node: Reading) -> dict[str, int]:
    """Return in how many periods each container has been throttled since the reading before, if in any."""
    before = {each.id: each.cgroup.throttled_periods for each in node.before.containers} if node.before else {}
    periods = {
        each.name: each.cgroup.throttled_periods - before[each.id] for each in node.containers if each.id in before
    }
    return {name: count for name, count in periods.items() if count > 0}


def _throttled(node: Reading) -> Iterator[Cause]:
    periods = throttled_in_sample(node)
    for each in node.containers:
        if node.sample and each.name in periods and (each.pinned or node.only_pod) and node.concerns(each.pod_uid):
            evidence = f"was throttled in {plural(periods[each.name], 'period')} during {node.sample.seconds:.1f} s"
            remedy = "raise or remove its CPU limit. From 1.33 on, a kubelet gives a new pinned pod no quota"
            yield cause(node, "throttled", each.name, [each.name], evidence, remedy)


def _checks(node: Reading) -> list[tuple[str, Check[Any]]]:
    checks: list[tuple[str, Check[Any]]] = [
        ("AUDIT-02", Check("containers that are not throttled", _throttled, victim_names, sampled=True)),
        ("AUDIT-04", pinning.are_pinned()),
        ("AUDIT-06", readmission.would_be_admitted_again()),
    ]
    if not node.only_pod:
        checks += [("AUDIT-06", kubelet_files.say_what_runs()), ("AUDIT-06", checkpoints.fit_the_machine())]
    if not node.victims:
        return checks
    if node.settings.exempts_pinned_from_quota:
        checks.append(("AUDIT-02", matchers.have_no_quota()))
    if WHOLE_CORES in node.settings.options:
        checks.append(("AUDIT-02", matchers.have_whole_cores()))
    return [
        *checks,
        ("AUDIT-01", matchers.have_their_cpus_to_themselves()),
        ("AUDIT-01", matchers.agree_with_the_checkpoint()),
        ("AUDIT-01", matchers.have_as_many_cpus_as_allocated()),
        ("AUDIT-05", locality.have_local_memory_and_devices()),
        ("AUDIT-07", cpu_contention.can_use_all_their_cpus()),
        ("ISO-01", intruders.have_no_host_thread()),
        ("ISO-02", interrupts.get_no_interrupt()),
        ("ISO-03", intruders.have_no_other_sandbox()),
        ("ISO-04", siblings.share_no_core()),
        ("ISO-05", kernel_arguments.are_isolated_by_the_kernel()),
    ]


def _observations(node: Reading) -> Iterator[tuple[str, Observation]]:
    """Yield what each check observes. A cause that may be passing becomes a note."""
    before = node.before and replace(node.before, only_pod=node.only_pod)
    pod = pod_title(node.pods_by_uid[node.only_pod]) if node.only_pod else None
    for behaviour, check in _checks(node):
        observed = check.observations(node)
        causes = [each for each in observed if isinstance(each, Cause) and _is_about(each, pod)]
        yield from ((behaviour, each) for each in observed if not isinstance(each, Cause))
        twice = causes and before and not check.sampled
        earlier = {key_of(each) for each in check.observations(before) if isinstance(each, Cause)} if twice else None
        for each in causes:
            if earlier is not None and key_of(each) not in earlier:
                yield behaviour, Note(f"only at the end of the sample, {each.offender} {each.evidence}")
            elif age_of(each, node) < 2 * node.settings.reconcile_seconds + Wait.RECONCILE.seconds:
                yield behaviour, Note(f"{each.offender} {each.evidence}, but has only just started")
            else:
                yield behaviour, each


def _is_about(found: Cause, pod: str | None) -> bool:
    return not (pod and found.victims) or any(f"{name}/".startswith(f"{pod}/") for name in found.victims)


def _rank(found: Cause) -> tuple[int, int]:
    place = WORST_FIRST.index(found.kind) if found.kind in WORST_FIRST else len(WORST_FIRST)
    return 2 if place == len(WORST_FIRST) else int(found.dormant and place > 0), place


def diagnose(node: Reading) -> tuple[list[CauseView], list[str], list[str]]:
    """Return the findings with the worst first, the notes, and what could not be read."""
    observed = list(_observations(node))
    causes = sorted(((name, each) for name, each in observed if isinstance(each, Cause)), key=lambda it: _rank(it[1]))
    pod = f"{pod_title(node.pods_by_uid[node.only_pod])}/" if node.only_pod else ""
    unseen = [
        f"{each.name}: {each.reason}"
        for each in node.unexamined
        if not each.ours and (each.name.startswith(pod) if pod else each.pinned or each.running)
    ]
    findings = [
        CauseView(
            behaviour=behaviour,
            kind=each.kind,
            offender=each.offender,
            victims=list(each.victims),
            evidence=each.evidence,
            remedy=each.remedy,
        )
        for behaviour, each in causes
    ]
    notes = [each.text for _, each in observed if isinstance(each, Note)]
    gaps = dict.fromkeys(each.text for _, each in observed if isinstance(each, Gap))
    return findings, notes, [*gaps, *unseen]
