"""Collects a run in the cluster: waits for it, publishes one report, and removes its Job."""

import base64
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from nodespec.in_cluster import storage
from nodespec.in_cluster.account import JOB_LABEL, job_name, remove_account
from nodespec.in_cluster.job_watcher import Watcher
from nodespec.in_cluster.plan import KEY, Plan
from support import progress
from support.cluster.api import Cluster
from support.cluster.pulls import bad_input_of
from support.cluster.workspace import Workspace
from support.errors import BadInput, SuiteError
from support.kube.kinds import CONFIG_MAP, Object, labels_of, name_of
from support.report.merging import in_file_order, merge, missing
from support.report.model import Report, Result
from support.report.spool import Spool
from support.run.hooks import be_patient, handle_signals
from support.run.launch import NOT_SAVED, publish
from support.run.leftovers import clean
from support.settings import CoreSettings
from support.version import VERSION

LEFT = 130
VANISHED = "the node was no longer among the given ones when its shard started"


def plan_of(cluster: Cluster, job: Object) -> Plan:
    if not (found := cluster.get(CONFIG_MAP, name_of(job), job["metadata"]["namespace"])):
        remove(cluster, labels_of(job)[JOB_LABEL], job["metadata"]["namespace"], job)
        raise BadInput(f"the Job {name_of(job)} had no plan, so nothing has run. It is now removed")
    return Plan.unpacked(base64.b64decode(found["binaryData"][KEY]))


def collect(cluster: Cluster, settings: CoreSettings, job: Object, plan: Plan, stop: bool = False) -> int:
    """Return the run's exit code. The Job stays, with the reports of its shards, until the merged one is saved."""
    run_id, namespace, watcher = labels_of(job)[JOB_LABEL], job["metadata"]["namespace"], Watcher(cluster, job)
    try:
        if stop:
            watcher.stop()
        watcher.await_end()
    except KeyboardInterrupt:
        progress.say(f"\nThe run goes on. `nodespec collect {run_id}` waits for it, and with --stop ends it")
        return LEFT
    handle_signals(be_patient)
    spool = Spool()
    found = {index: storage.fetch(cluster, job, index, spool) for index in range(len(plan.shards))}
    stored = {index: each for index, each in found.items() if each}
    fates = {index: watcher.fate(index) for index in found.keys() - stored.keys()}
    if not stored and all(fate.is_bad_input for fate in fates.values()):
        remove(cluster, run_id, namespace, job)
        raise BadInput(fates[0].reason)
    reports = {index: each.report for index, each in stored.items()}
    whole = _empty_report(cluster, run_id, plan, list(reports.values()))
    report = _join(whole, plan, reports, {index: fate.reason for index, fate in fates.items()}, spool)
    if report.problems:
        report.problems += _clean_up(cluster, settings, plan)
    bad_input = bad_input_of((each.bad_input for each in stored.values()), report.images)
    strict = settings.strict or plan.settings["strict"]
    own = settings.model_copy(update={"waivers": None, "strict": strict})  # The shards have applied the waivers.
    code = publish(report, own, plan.rerun_command, plan.userdata, bad_input)
    if any(each.startswith(NOT_SAVED) for each in report.problems):
        progress.complain(f"the Job stays, so that `nodespec collect {run_id}` can try again")
        return code
    try:
        remove(cluster, run_id, namespace, job)
    except SuiteError as error:  # The verdict is published, and the exit code must agree with it.
        progress.complain(f"the Job {name_of(job)} in namespace {namespace}, or what was made for it, is left: {error}")
    return code


def remove(cluster: Cluster, run_id: str, namespace: str, job: Object | None) -> None:
    """Delete the Job, and with it its pods and ConfigMaps, and the account if it was made for this run."""
    if job:
        cluster.delete(job)
    if namespace == job_name(run_id):
        remove_account(cluster, run_id)


def _empty_report(cluster: Cluster, run_id: str, plan: Plan, parts: list[Report]) -> Report:
    """Return the merged report before any shard is added. It ends with the last shard, however late it is fetched."""
    ends = (part.started.timestamp() + part.seconds for part in parts)
    seconds = max(ends, default=datetime.now(UTC).timestamp()) - plan.started.timestamp()
    users = {part.provenance.operator.user for part in parts if part.provenance} - {""}
    return Report(
        run=run_id,
        started=plan.started,
        seconds=round(max(seconds, 0), 1),
        context=cluster.connection.context,
        server=cluster.connection.server,
        provenance=plan.provenance and plan.provenance.model_copy(update={"shard_users": sorted(users)}),
        versions={"nodespec": VERSION, "kubernetes": cluster.version},
    )


def _join(whole: Report, plan: Plan, reports: Mapping[int, Report], fates: Mapping[int, str], spool: Spool) -> Report:
    """Return `whole` with the reports of the shards. `fates` says of each other shard why it has none.

    Whatever the plan has and no shard has reported becomes an error.
    """
    results = [result for report in reports.values() for result in report.scenarios]
    for index, nodes in enumerate(plan.shards):
        why = f"shard {index} has no report: {fates[index]}" if index in fates else None
        if why:
            whole.problems.append(f"{why}. These nodes were not judged: {', '.join(nodes)}")
        arrived = reports[index].scenarios if index in reports else []
        results += map(spool.result, missing(arrived, _expected(plan, nodes), "error", why or VANISHED))
    joined = merge(whole, reports.values())
    joined.scenarios = in_file_order(results, (each.blank for each in plan.selection))
    if parts := list(reports.values()):
        # A kind of node is untested, and a waiver idle, only if it is so in every shard.
        joined.untested = [it for it in parts[0].untested if all(_lacks(part, it.description) for part in parts)]
        joined.idle_waivers = [it for it in parts[0].idle_waivers if all(it in part.idle_waivers for part in parts)]
    return joined


def _lacks(report: Report, kind: str) -> bool:
    return any(each.description == kind for each in report.untested)


def _expected(plan: Plan, nodes: list[str]) -> Iterator[tuple[Result, str | None]]:
    for each in plan.selection:
        yield from ((each.blank, node) for node in (nodes if plan.each_node and not each.spans_nodes else [None]))


def _clean_up(cluster: Cluster, settings: CoreSettings, plan: Plan) -> list[str]:
    """Undo what a shard that died has left, and return what could not be undone."""
    if not (owner := plan.settings.get("owner")):
        return ["`nodespec clean` removes what the run may have left"]
    account = {name: plan.settings.get(name) for name in ("namespace", "pull_secret", "image")}
    try:
        problems = clean(Workspace(cluster, settings.model_copy(update={"owner": owner, **account})))
    except SuiteError as error:
        problems = [str(error)]
    return [f"{problem}. Run `nodespec clean` to try again" for problem in problems]
