"""`nodespec images`: lists the images that a run needs."""

import argparse

from nodespec import behave_loader
from support.catalog import load_settings


def main(args: argparse.Namespace) -> int:
    settings = load_settings(behave_loader.userdata(args.behave_arguments))
    print(*settings.images().values(), sep="\n")
    return 0
