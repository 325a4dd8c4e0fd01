"""Starts a run as a Job, and hands over to its collection."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from nodespec.behave_loader import Config
from nodespec.in_cluster import collector, manifests
from nodespec.in_cluster.account import account_for, make_account, make_namespace, require_permissions, rules_of_account
from nodespec.in_cluster.plan_builder import gather_files, make_plan
from support import progress
from support.catalog import BY_PREFIX
from support.cluster.owner import reference_to
from support.cluster.workspace import Workspace
from support.cpu.cpulist import counted
from support.engine.run import connect
from support.engine.survey import given_nodes
from support.errors import BadInput, SuiteError
from support.kube.kinds import JOB, NODE, Object, name_of
from support.run.hooks import be_patient, handle_signals
from support.run.launch import check_input
from support.run.provenance import provenance_of
from support.run.selection import Scenario, prefix_of
from support.settings import CoreSettings
from support.vocabulary import needs_of
from support.workloads.manifest.contents import Manifest
from support.workloads.manifest.needs import FitsManifest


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


def run(
    args: argparse.Namespace, config: Config, selected: list[Scenario], rerun_command: list[str], at_a_time: int
) -> int:
    workspace = connect(check_input(config.userdata))
    cluster, settings = workspace.cluster, workspace.settings
    cluster.announce()
    nodes = {name_of(node): disposable for node, disposable in given_nodes(cluster, settings)}
    workspace.check()
    account, files = account_for(settings, workspace.id), gather_files(selected, settings)
    require_permissions(workspace, account, bool(files.contents))
    rules = [] if settings.runner_account else rules_of_account(workspace, _manifests_of(selected))
    owned = settings.model_copy(update={"owner": account.owner})
    plan = make_plan(args, config, selected, owned, list(nodes), rerun_command)
    plan.provenance = provenance_of(config, selected, workspace)
    packed_plan, packed_files = plan.packed(), files.packed()
    jobs = manifests.Jobs(workspace.id, account, settings, _avoided(workspace, nodes, selected))
    manifest = jobs.shards(len(plan.shards), min(at_a_time, len(plan.shards[0])), bool(files.contents))
    if workspace.owner:
        manifest["metadata"]["ownerReferences"] = [reference_to(workspace.owner)]
    with _all_or_nothing(workspace, manifest):
        namespace = None if settings.runner_account else make_namespace(cluster, workspace.id)
        job = cluster.create(manifest)
        cluster.create(manifests.plan_map(job, packed_plan))
        if files.contents:
            cluster.create(manifests.files_secret(job, packed_files))
        if namespace:
            make_account(workspace, namespace, rules, cluster.create(jobs.revoker()))
    progress.say(
        f"Run {workspace.id}: {counted(len(nodes), 'node')} in {counted(len(plan.shards), 'shard')}. Its output is in\n"
        f"  kubectl logs --namespace {account.namespace} --follow job/{name_of(job)}\n"
        f"It goes on if this command ends. `nodespec collect {workspace.id}` then fetches the report.\n"
    )
    return collector.collect(cluster, settings, job, plan)


def _manifests_of(selected: list[Scenario]) -> list[Manifest]:
    needs = (need for scenario in selected for need in needs_of(scenario))
    return [need.manifest for need in needs if isinstance(need, FitsManifest)]


def _avoided(workspace: Workspace, nodes: dict[str, bool], selected: list[Scenario]) -> list[str]:
    """Return the nodes on which the Job must not run: a pod cannot restore a node that it has rebooted."""
    if all(prefix and BY_PREFIX[prefix].only_reads for prefix in map(prefix_of, selected)):
        return []
    disposable = {name for name in nodes if nodes[name]}
    if disposable and all(name_of(node) in disposable for node in workspace.cluster.each(NODE)):
        raise BadInput("the Job needs a node that the run does not disrupt, and it is given every node as disposable")
    return sorted(disposable)


@contextmanager
def _all_or_nothing(workspace: Workspace, manifest: Object) -> Iterator[None]:
    """Remove this Job, with all that was made for it, if the block fails."""
    cluster = workspace.cluster
    try:
        yield
    except BaseException:
        handle_signals(be_patient)
        with suppress(SuiteError):
            namespace = manifest["metadata"]["namespace"]
            collector.remove(cluster, workspace.id, namespace, cluster.get(JOB, name_of(manifest), namespace))
        raise
