"""`nodespec profile`: prints a feature that states what a node is."""

import argparse
import io
import sys
from collections.abc import Iterator

from nodespec import behave_loader
from nodespec.read_only_session import named_nodes, reading_run
from support import progress
from support.engine.planner import Planner
from support.engine.run import Run, connect
from support.errors import BadInput, NodeLost, NoInspector, NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.imports.formats import feature_from
from support.facts.profile import profile_of
from support.kube.kinds import name_of
from support.node.target import TargetNode
from support.run.launch import check_input
from support.subjects.pools.needs import OwnConfiguration


def main(args: argparse.Namespace) -> int:
    settings = check_input(behave_loader.userdata(args.behave_arguments), reports=False)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A feature is in UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    if args.imported:
        if args.names or settings.bundle:
            raise BadInput("--import reads only its file: leave out the node's name and --from")
        print(feature_from(args.imported), end="")
        return 0
    if not (args.names or settings.bundle or settings.nodes or settings.node_names):
        raise BadInput("name a NODE, or a bundle with --from PATH. See `nodespec profile --help`")
    workspace = connect(settings)
    problems: list[str] = []
    nodes = named_nodes(workspace, args.names)
    with reading_run(workspace, nodes) as session:
        targets = {target.name: target for target in session.run.targets}
        standard, *others = (targets[name_of(node)] for node in nodes)
        try:
            print(profile_of(_own(session.run, standard), _each_readable(session.run, others, problems)), end="")
        except NotRun as reason:
            problems.append(str(reason))
    for problem in problems + session.problems:
        progress.complain(problem)
    return 1 if problems or session.problems else 0


def _own(run: Run, target: TargetNode) -> NodeConfiguration:
    (candidate,) = Planner(run, [OwnConfiguration()]).place([target]).candidates
    return NodeConfiguration(candidate.target)


def _each_readable(run: Run, targets: list[TargetNode], problems: list[str]) -> Iterator[NodeConfiguration]:
    """Yield one node after the other, so that few inspectors run at once."""
    for target in targets:
        try:
            node = _own(run, target)
            _ = target.inspector
        except (NotRun, NoInspector, NodeLost) as reason:
            problems.append(f"{target.name} was not compared: {reason}")
        else:
            yield node
            if not run.settings.bundle:
                target.dismiss_inspector()
