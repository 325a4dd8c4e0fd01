"""`nodespec fit`: says how many copies of a workload each node would admit, and what stops the next."""

import argparse
from pathlib import Path

from nodespec import behave_loader
from nodespec.read_only_session import named_nodes, reading_run
from support import progress
from support.bundles.damage import obstacle_of
from support.engine.planner import Planner
from support.engine.run import Run, connect
from support.errors import BadInput, NotRun, SuiteError
from support.kubelet.model.copies import requested_by
from support.kubelet.model.prediction import UNKNOWN
from support.node.target import TargetNode
from support.report.admission_terminal import print_fits
from support.report.admission_view import Fits, NodeFit
from support.run.launch import check_input
from support.subjects.admission.figures import plain
from support.subjects.admission.fitting import fit_on, pods_in, unknown_fit
from support.subjects.devices.places import reported_places
from support.subjects.pools.needs import OwnConfiguration


def main(args: argparse.Namespace) -> int:
    settings = check_input(behave_loader.userdata(args.behave_arguments), reports=False)
    pods = pods_in(args.filename)
    if not (args.names or settings.nodes or settings.bundle):
        raise BadInput("name a node, or several with -D nodes=SELECTOR")
    requests = {name: plain(it) for name, it in requested_by(list(pods.values())).items() if name != "pods"}
    fits, workspace = Fits(format=1, workloads=list(pods), requests=requests), connect(settings)
    with reading_run(workspace, named_nodes(workspace, args.names)) as session:
        for number, target in enumerate(targets := session.run.targets, 1):
            if targets[1:] and not settings.bundle:
                progress.say(f"[{number}/{len(targets)}] Reading {target.name}")
            fits.nodes.append(_fit(session.run, target, args.filename))
    fits.problems += session.problems
    if args.output == "json":
        print(fits.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print_fits(fits)
    for problem in session.problems:
        progress.complain(problem)
    return 1 if fits.problems or any(node.reason == UNKNOWN for node in fits.nodes) else 0


def _fit(run: Run, target: TargetNode, path: Path) -> NodeFit:
    try:
        Planner(run, [OwnConfiguration()]).place([target])
        found = fit_on(target, path, reported_places)
    except BadInput:
        raise
    except (NotRun, SuiteError) as error:
        return unknown_fit(target.name, f"the node {obstacle_of(error).removeprefix(f'{target.name} ')}")
    if not run.settings.bundle:
        target.dismiss_inspector()
    return found
