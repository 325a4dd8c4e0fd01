"""`nodespec compare`: prints what changed between two reports, or between two bundles."""

import argparse
from pathlib import Path

from nodespec import behave_loader
from nodespec.bundle_comparison import compare_bundles
from nodespec.bundle_use import is_folder_or_archive
from support.catalog import load_settings
from support.errors import BadInput
from support.report.compare import compare, print_comparison
from support.report.files import load
from support.report.spool import Spool


def main(args: argparse.Namespace) -> int:
    settings = load_settings(behave_loader.userdata(args.behave_arguments), environ={})
    bundles = [path for path in (args.old, args.new) if _is_bundle(path)]
    if len(bundles) == 2:
        return compare_bundles(args.old, args.new, settings)
    if bundles and not bundles[0].is_dir():
        raise BadInput(f"only {bundles[0]} is a bundle: compare two bundles, or two reports")
    spool = Spool()
    comparison = compare(load(args.old, spool), load(args.new, spool))
    print_comparison(comparison)
    return 1 if comparison.regressed else 0


def _is_bundle(path: Path) -> bool:
    return not (path / "report.json").exists() and is_folder_or_archive(path)
