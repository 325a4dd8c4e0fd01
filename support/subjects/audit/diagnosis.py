"""Puts one reading through every check of the audit, and ranks the causes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from support.checks.base import NEXT_START, Cause, Check, Gap, Note, Observation
from support.checks.registry import applying
from support.cluster.pods import pod_title
from support.deadlines import Wait
from support.node.reading import Reading
from support.report.view import CauseView
from support.subjects.audit.confirmation import age_of, key_of


def _checks(node: Reading) -> list[Check[Any]]:
    present = {"pinned containers": bool(node.victims), "pods": True, "the node": not node.only_pod}
    return [check for check in applying(node.settings) if present[check.about]]


def _observations(node: Reading) -> Iterator[tuple[Check[Any], Observation]]:
    """Yield what each check observes. A cause that may be passing becomes a note."""
    before = node.before and replace(node.before, only_pod=node.only_pod)
    pod = pod_title(node.pods_by_uid[node.only_pod]) if node.only_pod else None
    for check in _checks(node):
        observed = check.observations(node)
        causes = [each for each in observed if isinstance(each, Cause) and _is_about(each, pod)]
        yield from ((check, each) for each in observed if not isinstance(each, Cause))
        twice = causes and before and not check.sampled
        earlier = {key_of(each) for each in check.observations(before) if isinstance(each, Cause)} if twice else None
        for each in causes:
            if earlier is not None and key_of(each) not in earlier:
                yield check, Note(f"only at the end of the sample, {each.offender} {each.evidence}")
            elif age_of(each, node) < 2 * node.settings.reconcile_seconds + Wait.RECONCILE.seconds:
                yield check, Note(f"{each.offender} {each.evidence}, but has only just started")
            else:
                yield check, each


def _is_about(found: Cause, pod: str | None) -> bool:
    return not (pod and found.victims) or any(f"{name}/".startswith(f"{pod}/") for name in found.victims)


def _rank(check: Check[Any], found: Cause) -> tuple[int, int]:
    """What was seen to do harm comes first, then what may, and then what would after a restart."""
    rank = check.rank_of(found.kind)
    return 2 if rank >= NEXT_START else int(found.dormant and rank > 0), rank


def diagnose(node: Reading) -> tuple[list[CauseView], list[str], list[str]]:
    """Return the findings with the worst first, the notes, and what could not be read."""
    observed = list(_observations(node))
    causes = sorted(((check, each) for check, each in observed if isinstance(each, Cause)), key=lambda it: _rank(*it))
    pod = f"{pod_title(node.pods_by_uid[node.only_pod])}/" if node.only_pod else ""
    unseen = [
        f"{each.name}: {each.reason}"
        for each in node.unexamined
        if not each.ours and (each.name.startswith(pod) if pod else each.pinned or each.running)
    ]
    findings = [
        CauseView(
            behaviour=str(check.id),
            kind=each.kind,
            offender=each.offender,
            victims=list(each.victims),
            evidence=each.evidence,
            remedy=each.remedy,
        )
        for check, each in causes
    ]
    notes = [each.text for _, each in observed if isinstance(each, Note)]
    gaps = dict.fromkeys(each.text for _, each in observed if isinstance(each, Gap))
    return findings, notes, [*gaps, *unseen]
