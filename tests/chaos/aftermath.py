"""What follows the death of a run, or the pause of a kubelet."""

import json

from lab.control.readiness import ready_nodes
from lab.state import State
from tests.onlab.tools import RUN_LABEL, kubectl, objects, until

LONG_AGO = json.dumps({"spec": {"renewTime": "2000-01-01T00:00:00.000000Z"}})


def expire_leases():
    """Spares `clean` its minute of waiting for a dead run. Let a kubelet that is restarting come to rest first."""
    for lease in objects("leases", "-n", "default", "-l", RUN_LABEL):
        kubectl("patch", "lease", "-n", "default", lease["metadata"]["name"], "--type=merge", "-p", LONG_AGO)


def await_recovery(node):
    """A kubelet that starts or wakes may have no fresh check of the runtime, and report NotReady for one period."""
    renewals = set()

    def is_past_a_status_update():
        leases = objects("leases", "-n", "kube-node-lease", f"--field-selector=metadata.name={node}")
        renewals.update(lease["spec"]["renewTime"] for lease in leases)  # A deleted Node takes its lease along.
        return len(renewals) > 2

    until(is_past_a_status_update, "two heartbeats")
    until(lambda: node in ready_nodes(State()), "the node to be Ready")
