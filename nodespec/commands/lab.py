"""`nodespec lab`: runs one of the lab's commands."""

import argparse


def main(args: argparse.Namespace) -> int:
    if args.behave_arguments:  # The lab uses no settings, but a mistyped one is still rejected.
        from nodespec import behave_loader
        from support.catalog import load_settings

        load_settings(behave_loader.userdata(args.behave_arguments), environ={})
    return int(args.func(args))
