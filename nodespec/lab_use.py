"""What --lab means to a command: the lab's options, and the parts of it that the selected scenarios need."""

import argparse
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields

from lab import catalog
from lab.options import Options, flag
from support.catalog import BY_PREFIX
from support.errors import BadInput
from support.run.launch import check_input
from support.run.selection import Scenario, prefix_of
from support.settings import CoreSettings
from support.subjects.devices.needs import DeviceNeed
from support.vocabulary import Need, needs_of
from support.workloads.request import PodRequest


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
    if args.lab and settings.bundle:
        raise BadInput(
            "--lab runs on the lab only: leave out --from. For a lab with a bundle's CPUs, give it to --like"
        )
    if args.lab and settings.context:
        raise BadInput(f"--lab runs on the lab only: leave out either it or the setting context={settings.context}")
    return settings


def unneeded(selected: Iterable[Scenario]) -> set[str]:
    """Return the parts that none of the scenarios uses. A user's own scenario may use any."""
    parts = set(catalog.OPTIONAL)
    for scenario in selected:
        if not (prefix := prefix_of(scenario)):
            return set()
        parts -= set(BY_PREFIX[prefix].add_ons)
    return parts


def wants_devices(selected: Iterable[Scenario]) -> bool:
    """Return whether any of the scenarios asks for a device that the lab can offer."""
    return any(_is_for_a_device(need) for scenario in selected for need in needs_of(scenario))


def _is_for_a_device(need: Need) -> bool:
    if isinstance(need, PodRequest):
        named = any(catalog.DEVICE_RESOURCE in each.resources for each in need.containers)
        return named or any(each.what == "devices" for each in need.demands)
    return isinstance(need, DeviceNeed)
