"""`nodespec revoke`: waits for the shards of `run --in-cluster` to end, and takes the rights from their account."""

import argparse
import os
import time

from nodespec.in_cluster.account import job_name
from nodespec.in_cluster.job_watcher import Watcher
from support.cluster.api import Cluster
from support.cluster.client.connection import Connection
from support.errors import BadInput
from support.kube.kinds import CLUSTER_ROLE_BINDING, JOB

PAUSE_SECONDS = 5.0


def main(args: argparse.Namespace) -> int:
    if "RUN_ID" not in os.environ:
        raise BadInput("only a pod of `nodespec run --in-cluster` runs this command")
    revoke(Cluster(Connection(None)), job_name(os.environ["RUN_ID"]))
    return 0


def revoke(cluster: Cluster, name: str) -> None:
    """Delete the binding once the Job has ended or is gone. The Job, its namespace and the binding share the name."""
    while (job := cluster.get(JOB, name, name)) and not Watcher(cluster, job).has_ended():
        time.sleep(PAUSE_SECONDS)
    if binding := cluster.get(CLUSTER_ROLE_BINDING, name):
        cluster.delete(binding)
