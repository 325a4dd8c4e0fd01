"""Starts a run as a Job, and hands over to its collection."""

import argparse
from contextlib import suppress

from nodespec.in_cluster import collecting, manifests
from nodespec.in_cluster.account import account_for, make_account, require_permissions
from nodespec.in_cluster.planning import make_plan
from nodespec.library import Config
from support import progress
from support.cluster.kinds import JOB, NODE, Object, name_of
from support.cluster.owner import reference_to
from support.cluster.workspace import Workspace
from support.engine.run import connect
from support.engine.survey import given_nodes
from support.errors import BadInput, SuiteError
from support.report.text import plural
from support.run.hooks import be_patient, handle_signals
from support.run.launch import check_input
from support.run.selection import Scenario, prefix_of
from support.settings import CoreSettings

AUDITS = ("AUDIT", "ISO")


def check_options(args: argparse.Namespace, config: Config, settings: CoreSettings) -> None:
    """Raise BadInput for options that a run in the cluster cannot honour, or that only such a run has."""
    if args.shards and not (args.in_cluster and args.each_node):
        raise BadInput("--shards needs --in-cluster and --each-node")
    if not args.in_cluster:
        return
    if config.format or config.outfiles or config.junit:
        raise BadInput("behave's --format, --outfile and --junit do not work with --in-cluster")
    if settings.keep_failed:
        raise BadInput("keep_failed does not work with --in-cluster, which cleans up after its pods")
    if not (settings.runner_image or args.runner):
        lab = ", or have the lab build it with --runner" if args.lab else ""
        raise BadInput(f"--in-cluster needs -D runner_image=IMAGE: build it from the Containerfile{lab}")


def run(args: argparse.Namespace, config: Config, selected: list[Scenario], at_a_time: int) -> int:
    workspace = connect(check_input(config.userdata))
    cluster, settings = workspace.cluster, workspace.settings
    progress.say(f"Context {cluster.connection.context}, server {cluster.connection.server} ({cluster.version})")
    nodes = {name_of(node): disposable for node, disposable in given_nodes(cluster, settings)}
    workspace.check()
    account = account_for(settings, workspace.id)
    require_permissions(workspace, account)
    plan = make_plan(args, config, selected, settings.model_copy(update={"owner": account.owner}), list(nodes))
    packed, workers = plan.packed(), min(at_a_time, len(plan.shards[0]))
    manifest = manifests.job(workspace.id, plan, account, settings, workers, _avoided(workspace, nodes, selected))
    if workspace.owner:
        manifest["metadata"]["ownerReferences"] = [reference_to(workspace.owner)]
    job = _create(workspace, manifest, packed)
    progress.say(
        f"Run {workspace.id}: {plural(len(nodes), 'node')} in {plural(len(plan.shards), 'shard')}. Its output is in\n"
        f"  kubectl logs --namespace {account.namespace} --follow job/{name_of(job)}\n"
        f"It goes on if this command ends. `nodespec collect {workspace.id}` then fetches the report.\n"
    )
    return collecting.collect(cluster, settings, job, plan)


def _avoided(workspace: Workspace, nodes: dict[str, bool], selected: list[Scenario]) -> list[str]:
    """Return the nodes on which the Job must not run: a pod cannot restore a node that it has rebooted."""
    if all(prefix_of(each) in AUDITS for each in selected):
        return []
    disposable = {name for name in nodes if nodes[name]}
    if disposable and all(name_of(node) in disposable for node in workspace.cluster.each(NODE)):
        raise BadInput("the Job needs a node that the run does not disrupt, and it is given every node as disposable")
    return sorted(disposable)


def _create(workspace: Workspace, manifest: Object, packed: str) -> Object:
    """Create the Job with all that it needs, or else nothing."""
    cluster, is_own = workspace.cluster, not workspace.settings.runner_account
    try:
        if is_own:
            make_account(workspace, workspace.id)
        job = cluster.create(manifest)
        cluster.create(manifests.plan_map(job, packed))
    except BaseException:
        handle_signals(be_patient)
        with suppress(SuiteError):
            namespace = manifest["metadata"]["namespace"]
            collecting.remove(cluster, workspace.id, namespace, cluster.get(JOB, name_of(manifest), namespace))
        raise
    return job
