"""Puts one reading through every check of the audit, folds symptoms under their causes, and ranks those."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from support.checks.base import NEXT_START, Cause, Check, Gap, Note, Observation
from support.checks.folding import fold
from support.checks.gaps import observations_of
from support.checks.registry import applying
from support.cluster.pods import pod_title
from support.node.reading import Reading
from support.report.view import CauseView
from support.subjects.audit.confirmation import key_of, keys_of
from support.subjects.audit.judged_node import has_settled

# What the offenders of each kind are called, where nobody has promised that they stay away.
_VISITORS = {
    "host-thread": "host units",
    "real-time-thread": "real-time units",
    "sandbox": "sandboxes",
    "interrupt": "interrupts",
    "packet-steering": "RPS masks",
    "shared-core": "holders of sibling CPUs",
}


def _checks(node: Reading) -> list[Check[Any]]:
    present = {"pinned containers": bool(node.victims), "pods": True, "the node": not node.only_pod}
    return [check for check in applying(node.settings) if present[check.about]]


def _observations(node: Reading) -> Iterator[tuple[Check[Any], Observation]]:
    """Yield what each check observes. A cause that may be passing becomes a note."""
    before = node.before and replace(node.before, only_pod=node.only_pod)
    pod = pod_title(node.pods_by_uid[node.only_pod]) if node.only_pod else None
    for check in _checks(node):
        observed, is_promised = observations_of(check, node), node.isolated or not check.isolation
        causes = [each for each in observed if isinstance(each, Cause) and _is_about(each, pod)]
        if not is_promised:
            yield from ((check, each) for each in causes)
            continue
        yield from ((check, each) for each in observed if not isinstance(each, Cause))
        earlier = keys_of(observations_of(check, before)) if causes and before and not check.sampled else None
        for each in causes:
            if earlier is not None and key_of(each) not in earlier:
                yield check, Note(f"only at the end of the sample, {each.offender} {each.evidence}")
            elif not has_settled(each, node):
                yield check, Note(f"{each.offender} {each.evidence}, but has only just started")
            else:
                yield check, each


def _is_about(found: Cause, pod: str | None) -> bool:
    return not (pod and found.victims) or any(f"{name}/".startswith(f"{pod}/") for name in found.victims)


def _rank(node: Reading, check: Check[Any], found: Cause, lost: float) -> tuple[int, float, int]:
    """What cost pinned containers time comes first.

    Then come what is wrong, what cost only their pod's other containers time, what may do harm, and what would after a
    restart of the kubelet.
    """
    rank, pinned = check.rank_of(found.kind), {each.name for each in node.victims}
    if rank >= NEXT_START:
        return 4, 0, rank
    if lost:
        return 2 if pinned and pinned.isdisjoint(found.victims) else 0, -lost, rank
    return 3 if found.dormant and rank > 0 else 1, 0, rank


def _who_may_run(visitors: list[Cause]) -> list[str]:
    counts = Counter(_VISITORS[each.kind] for each in visitors)
    told = ", ".join(f"{noun} ({count})" for noun, count in counts.items())
    return [f"with no isolation promised, these may use the pinned CPUs too: {told}"] if told else []


def diagnose(node: Reading) -> tuple[list[CauseView], list[str], list[str]]:
    """Return the findings with the worst first, the notes, and what could not be read."""
    observed = list(_observations(node))
    checks = {each: check for check, each in observed if isinstance(each, Cause)}
    visitors = [each for each, check in checks.items() if check.isolation and not node.isolated]
    folded = fold(each for each, check in checks.items() if node.isolated or not check.isolation)
    lost = {each: max(it.lost for it in (each, *symptoms)) for each, symptoms in folded.items()}
    findings = [
        CauseView(
            behaviour=str(checks[each].id),
            kind=each.kind,
            offender=each.offender,
            victims=list(each.victims),
            evidence=each.evidence,
            remedy=each.remedy,
            lost=round(lost[each], 3),
            symptoms=[f"{it.offender} {it.evidence}" for it in sorted(folded[each], key=lambda it: -it.lost)],
        )
        for each in sorted(folded, key=lambda it: _rank(node, checks[it], it, lost[it]))
    ]
    pod = f"{pod_title(node.pods_by_uid[node.only_pod])}/" if node.only_pod else ""
    unseen = [
        f"{each.name}: {each.reason}"
        for each in node.unexamined
        if not each.ours and (each.name.startswith(pod) if pod else each.pinned or each.running)
    ]
    notes = [each.text for _, each in observed if isinstance(each, Note)]
    gaps = dict.fromkeys(each.text for _, each in observed if isinstance(each, Gap))
    return findings, [*_who_may_run(visitors), *notes], [*gaps, *unseen]
