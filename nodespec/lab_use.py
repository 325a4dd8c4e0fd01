"""What the commands that take --lab have in common."""

import argparse
import os
from collections.abc import Mapping
from dataclasses import fields

from lab.options import Options, flag
from support.errors import BadInput
from support.run.launch import check_input
from support.settings import CoreSettings


def arguments(args: argparse.Namespace) -> list[str]:
    """Return the lab's options as they would be typed."""
    given = ((flag(option.name), getattr(args, option.name)) for option in fields(Options))
    chosen = [(name, value) for name, value in given if value is not False and value not in (None, "")]
    return [name if value is True else f"{name}={value}" for name, value in chosen]


def check(args: argparse.Namespace, userdata: Mapping[str, str], reports: bool) -> CoreSettings:
    """Return the settings, or raise BadInput for whatever can be rejected before the lab's slow start.

    With --lab, also unset the environment variables that point at another cluster.
    """
    if not args.lab and (given := arguments(args)):
        hint = ". To choose nodes of your cluster, use -D nodes=SELECTOR" if args.nodes else ""
        raise BadInput(f"{given[0]} is an option of the lab, and needs --lab{hint}")
    if args.lab:
        for name in ("KUBECONFIG", "MASTER", "NODESPEC_SETTINGS"):  # They describe another cluster.
            os.environ.pop(name, None)
    settings = check_input(userdata, reports)
    if args.lab and settings.context:
        raise BadInput(f"--lab runs on the lab only: leave out either it or the setting context={settings.context}")
    return settings
