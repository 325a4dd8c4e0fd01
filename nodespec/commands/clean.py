"""`nodespec clean`: undoes what dead runs left on the cluster, or takes a gate's condition off the given nodes."""

import argparse

from nodespec import behave_loader
from support import progress
from support.catalog import load_settings
from support.cluster.api import ignoring
from support.cluster.node_condition import own_condition, remove_condition
from support.cluster.workspace import Workspace
from support.cpu.cpulist import counted
from support.engine.run import connect
from support.engine.survey import given_nodes
from support.run.launch import refuse_empty_variables
from support.run.leftovers import clean

# This is no setting. A file of settings must never turn the clean-up after a crash into one that closes the gate.
REMOVE_GATE = "remove_gate"


def main(args: argparse.Namespace) -> int:
    refuse_empty_variables()
    userdata = behave_loader.userdata(args.behave_arguments)
    if removes_gate := REMOVE_GATE in userdata:
        userdata["gate"] = userdata.pop(REMOVE_GATE)
    workspace = connect(load_settings(userdata))
    workspace.cluster.announce()
    if removes_gate:
        remove_gate(workspace)
        return 0
    problems = clean(workspace)
    for problem in problems:
        progress.complain(problem)
    return 1 if problems else 0


def remove_gate(workspace: Workspace) -> None:
    """Take the condition off the given nodes. Raises BadInput, and changes none, if it is somebody else's on any."""
    cluster, kind = workspace.cluster, str(workspace.settings.gate)
    nodes = [node for node, _ in given_nodes(cluster, workspace.settings) if own_condition(node, kind)]
    is_dry = workspace.settings.gate_dry_run
    for node in [] if is_dry else nodes:
        with ignoring(404):
            remove_condition(cluster, node, kind)
    progress.say(f"The condition {kind} {'would be' if is_dry else 'is'} removed from {counted(len(nodes), 'node')}")
