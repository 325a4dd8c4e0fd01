"""`nodespec profile`: prints a feature that states what a node is."""

import argparse

from nodespec import behave_loader
from nodespec.bundle_use import only_node
from nodespec.read_only_session import named_node, reading_run
from support import progress
from support.engine.planner import Planner
from support.engine.run import connect
from support.errors import BadInput, NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.profile import profile_of
from support.run.launch import check_input
from support.subjects.pools.needs import OwnConfiguration


def main(args: argparse.Namespace) -> int:
    settings = check_input(behave_loader.userdata(args.behave_arguments), reports=False)
    if args.name is None and not settings.bundle:
        raise BadInput("name a NODE, or a bundle with --from PATH. See `nodespec profile --help`")
    workspace = connect(settings)
    node = only_node(workspace, "name one") if args.name is None else named_node(workspace.cluster, args.name)
    problems = []
    with reading_run(workspace, [node]) as session:
        try:
            (candidate,) = Planner(session.run, [OwnConfiguration()]).place().candidates
            print(profile_of(NodeConfiguration(candidate.target)), end="")
        except NotRun as reason:
            problems.append(str(reason))
    for problem in problems + session.problems:
        progress.complain(problem)
    return 1 if problems or session.problems else 0
