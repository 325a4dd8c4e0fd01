"""`nodespec collect`: fetches the report of a run in the cluster, or lists those that wait for it."""

import argparse

from nodespec import behave_loader
from nodespec.in_cluster import collector
from nodespec.in_cluster.account import JOB_LABEL
from support import progress
from support.engine.run import connect
from support.errors import BadInput
from support.kube.kinds import JOB, Object, labels_of
from support.run.launch import check_input
from support.userfile import suggestion


def main(args: argparse.Namespace) -> int:
    if args.stop and args.id is None:
        raise BadInput("--stop needs the id of a run. `nodespec collect` lists them")
    settings = check_input(behave_loader.userdata(args.behave_arguments), reports=args.id is not None)
    cluster = connect(settings).cluster
    namespace = settings.runner_account and settings.runner_account.partition("/")[0]
    jobs = {labels_of(job)[JOB_LABEL]: job for job in cluster.each(JOB, namespace, labels=JOB_LABEL)}
    if args.id is None:
        progress.say("\n".join(f"{name}  {_state(job)}" for name, job in jobs.items()) or "No run waits")
        return 0
    if not (job := jobs.get(args.id)):
        raise BadInput(f"no run {args.id!r} waits in context {cluster.connection.context}{suggestion(args.id, jobs)}")
    return collector.collect(cluster, settings, job, collector.plan_of(cluster, job), args.stop)


def _state(job: Object) -> str:
    ended = sum(job.get("status", {}).get(count, 0) for count in ("succeeded", "failed"))
    return f"started {job['metadata']['creationTimestamp']}, {ended} of {job['spec']['completions']} shards ended"
