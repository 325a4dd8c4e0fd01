"""`nodespec profile`: prints a feature that states what a node is."""

import argparse
import io
import sys
from collections.abc import Iterator

from nodespec.read_only_session import as_it_is, named_nodes, reading_run, settings_of
from support import progress
from support.engine.run import Run, connect
from support.errors import BadInput, NodeLost, NoInspector, NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.imports.formats import feature_from
from support.facts.profile import profile_of
from support.kube.kinds import name_of
from support.node.target import TargetNode


def main(args: argparse.Namespace) -> int:
    settings = settings_of(args)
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
            own = NodeConfiguration(as_it_is(session.run, standard))
            print(profile_of(own, _each_readable(session.run, others, problems)), end="")
        except NotRun as reason:
            problems.append(str(reason))
    for problem in problems + session.problems:
        progress.complain(problem)
    return 1 if problems or session.problems else 0


def _each_readable(run: Run, targets: list[TargetNode], problems: list[str]) -> Iterator[NodeConfiguration]:
    """Yield one node after the other, so that few inspectors run at once."""
    for target in targets:
        try:
            node = NodeConfiguration(as_it_is(run, target))
            _ = target.inspector
        except (NotRun, NoInspector, NodeLost) as reason:
            problems.append(f"{target.name} was not compared: {reason}")
        else:
            yield node
            if not run.settings.bundle:
                target.dismiss_inspector()
