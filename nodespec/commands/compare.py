"""`nodespec compare`: prints what changed between two reports."""

import argparse

from nodespec import behave_loader
from support.catalog import load_settings
from support.report.compare import compare, print_comparison
from support.report.files import load
from support.report.spool import Spool


def main(args: argparse.Namespace) -> int:
    load_settings(behave_loader.userdata(args.behave_arguments), environ={})  # Only to reject a mistyped setting.
    spool = Spool()
    comparison = compare(load(args.old, spool), load(args.new, spool))
    print_comparison(comparison)
    return 1 if comparison.regressed else 0
