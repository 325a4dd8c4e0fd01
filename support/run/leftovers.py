"""Finds runs that died before they had cleaned up, and cleans up after them."""

from collections.abc import Collection
from datetime import datetime

from support import progress
from support.cluster import leases
from support.cluster.api import ApiError, Cluster
from support.cluster.definitions import remove_definitions
from support.cluster.leases import RUN_LABEL
from support.cluster.owner import belongs_to, creatable_kinds
from support.cluster.workspace import Workspace
from support.deadlines import attempts
from support.kube.kinds import CRD, LEASE, NODE, PRIORITY_CLASS, Kind, Object, labels_of
from support.node.target import TargetNode
from support.run.sweep import Sweep


def _leases(cluster: Cluster) -> list[Object]:
    return list(cluster.each(LEASE, leases.NAMESPACE, labels=RUN_LABEL))


def _lease_expiries(cluster: Cluster) -> dict[str, datetime]:
    """Return when each run's latest lease expires, for the runs that have a current lease."""
    current = sorted((each for each in _leases(cluster) if leases.is_current(each, cluster.now())), key=leases.expiry)
    return {leases.holder(lease): leases.expiry(lease) for lease in current}


def dead_runs(cluster: Cluster, owner: Object | None = None) -> list[str]:
    """Return the runs whose label is still on a PriorityClass, node or lease, but that have no current lease."""
    labelled = [*cluster.each(PRIORITY_CLASS, labels=RUN_LABEL), *cluster.each(NODE, labels=RUN_LABEL)]
    runs = {labels_of(obj)[RUN_LABEL] for obj in (*labelled, *_leases(cluster)) if not owner or belongs_to(obj, owner)}
    return sorted(runs - set(_lease_expiries(cluster)))


def live_runs(cluster: Cluster) -> list[str]:
    """Return the runs that are alive. Waits until each run has either renewed its leases or let them expire."""
    before = _lease_expiries(cluster)
    if before:
        wait = (max(before.values()) - cluster.now()).total_seconds()
        progress.say(f"Waiting up to {wait:.0f} s for a sign of life from run {', '.join(before)}")
    for _ in attempts(leases.DURATION + 1, pause=1):
        now = _lease_expiries(cluster)
        if all(expiry != before.get(run) for run, expiry in now.items()):
            break
    return sorted(now)


def leave(workspace: Workspace, made: Collection[Kind] | None = None) -> None:
    """Release the run's leases and, if it is the last run, remove the CRDs that runs have installed.

    Of two runs that end at once, at least one sees that it is the last. A run that created no CRD needs no permissions
    for CRDs.
    """
    cluster = workspace.cluster
    workspace.leases.release()
    if not _lease_expiries(cluster) and not dead_runs(cluster):
        try:
            remove_definitions(cluster)
        except ApiError as error:
            if error.status != 403 or made is None or CRD in made:
                raise


def _take_leases(cluster: Cluster, run: str) -> bool:
    """Delete a dead run's leases, so that it writes nothing more if it wakes. Return False if it has woken."""
    for lease in _leases(cluster):
        if leases.holder(lease) == run:
            if leases.is_current(lease, cluster.now()):
                return False
            cluster.delete(lease, preconditions={key: lease["metadata"][key] for key in ("uid", "resourceVersion")})
    return all(leases.holder(lease) != run for lease in _leases(cluster))


def clean(workspace: Workspace, after: str = "") -> list[str]:
    """Undo what dead runs left behind, and return a message for each thing that could not be undone.

    With `after` it leaves alone all but that run and its workers, whose ids start with its own.
    With the setting `owner` it looks only at the runs of that ClusterRole, and needs no more rights than they had.
    """
    cluster, owner, problems = workspace.cluster, workspace.owner, []
    made = creatable_kinds(owner) if owner else None
    for run in live_runs(cluster):
        progress.say(f"Leaving run {run} alone: it is alive")

    def target_of(node: Object) -> TargetNode:
        target = TargetNode(workspace, node, disposable=True)
        target.take_over()
        return target

    dead = [run for run in dead_runs(cluster, owner) if run.startswith(after)]
    try:
        for run in dead:
            if not _take_leases(cluster, run):
                problems.append(f"run {run} has come back to life, and is left alone")
                continue
            progress.say(f"Cleaning up after run {run}")
            problems += Sweep(cluster, run, target_of, made=made).run()
    finally:
        if workspace.is_open:
            problems += Sweep(cluster, workspace.id, target_of, made=workspace.kinds_made).run()
        try:
            leave(workspace, made)
        except ApiError as error:
            problems.append(f"leases or CRDs may be left: {error}")
    if not problems:
        progress.say("The cluster is clean" if dead else "There is nothing to clean")
    return problems
