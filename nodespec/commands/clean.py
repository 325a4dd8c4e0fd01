"""`nodespec clean`: undoes what dead runs left on the cluster."""

import argparse

from nodespec import behave_loader
from support import progress
from support.catalog import load_settings
from support.engine.run import connect
from support.run.launch import refuse_empty_variables
from support.run.leftovers import clean


def main(args: argparse.Namespace) -> int:
    refuse_empty_variables()
    workspace = connect(load_settings(behave_loader.userdata(args.behave_arguments)))
    workspace.cluster.announce()
    problems = clean(workspace)
    for problem in problems:
        progress.complain(problem)
    return 1 if problems else 0
