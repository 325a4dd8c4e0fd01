"""`nodespec clean`."""

import argparse

from nodespec import library
from support import progress
from support.run.leftovers import clean
from support.run.run import connect
from support.settings import load_settings


def main(args: argparse.Namespace) -> int:
    workspace = connect(load_settings(library.configure(args.behave_arguments).userdata))
    connection = workspace.cluster.connection
    progress.say(f"Context {connection.context}, server {connection.server}")
    problems = clean(workspace)
    for problem in problems:
        progress.complain(problem)
    return 1 if problems else 0
