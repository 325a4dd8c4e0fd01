"""`nodespec fit`: says how many copies of a workload each node would admit, and what stops the next."""

import argparse
from functools import partial
from pathlib import Path

from nodespec.read_only_session import Unread, as_it_is, conclude, examined, named_nodes, reading_run, settings_of
from support import progress
from support.bundles.damage import obstacle_of
from support.engine.run import Run, connect
from support.errors import BadInput
from support.kubelet.model.copies import requested_by
from support.kubelet.model.prediction import UNKNOWN
from support.node.target import TargetNode
from support.report.admission_terminal import print_fits
from support.report.admission_view import Fits, NodeFit
from support.subjects.admission.figures import plain
from support.subjects.admission.fitting import fit_on, pods_in, unknown_fit
from support.subjects.devices.places import reported_places


def main(args: argparse.Namespace) -> int:
    settings = settings_of(args)
    pods = pods_in(args.filename)
    if not (args.names or settings.nodes or settings.bundle):
        raise BadInput("name a node, or several with -D nodes=SELECTOR")
    requests = {name: plain(it) for name, it in requested_by(list(pods.values())).items() if name != "pods"}
    fits, workspace = Fits(format=1, workloads=list(pods), requests=requests), connect(settings)
    with reading_run(workspace, named_nodes(workspace, args.names)) as session:
        for target, found in examined(session.run, partial(_fit, session.run, args.filename)):
            if isinstance(found, Unread):
                found = unknown_fit(target.name, f"the node {obstacle_of(found).removeprefix(f'{target.name} ')}")
            fits.nodes.append(found)
    fits.problems += session.problems
    if args.output == "text":
        print_fits(fits)
    conclude(args, fits, session.problems)
    return 1 if fits.problems or any(node.reason == UNKNOWN for node in fits.nodes) else 0


def _fit(run: Run, path: Path, target: TargetNode) -> NodeFit:
    if run.targets[1:] and not run.settings.bundle:
        progress.say(f"[{run.targets.index(target) + 1}/{len(run.targets)}] Reading {target.name}")
    as_it_is(run, target)
    return fit_on(target, path, reported_places)
