"""`nodespec lab`: runs one of the lab's commands."""

import argparse
import shlex
import subprocess

from lab import catalog, session, shell
from lab.control import kubectl
from lab.errors import LabError
from lab.state import State


def main(args: argparse.Namespace) -> int:
    if not (args.behave_arguments or getattr(args, "like", None)):
        return _run(args)
    from nodespec import behave_loader, bundle_use  # These take long to import.
    from support.catalog import load_settings

    # The settings only choose a node of a bundle, and a mistyped one is rejected.
    settings = load_settings(behave_loader.userdata(args.behave_arguments), environ={})
    with bundle_use.for_the_lab(args, settings) as shaped:
        return _run(shaped)


def _run(args: argparse.Namespace) -> int:
    state = State()
    match args.lab_command:
        case "up":
            session.up(args)
            print('The lab is up. Point behave and kubectl at it with: eval "$(nodespec lab env)"')
        case "build":
            session.build(args)
            print("The lab is built. Start it with: nodespec lab up")
        case "down":
            session.down()
            print("The lab is down.")
        case "status":
            print(_status(state))
            return 0 if state.is_ready() else 1
        case "env":
            for name, value in session.environment().items():
                print(f"export {name}={shlex.quote(value)}")
        case "shell":
            state.require_ready()
            return subprocess.call(shell.command(state, args.node, args.argv))
        case "images":
            print("\n".join(catalog.OFFICIAL))
    return 0


def _status(state: State) -> str:
    if not state.is_alive():
        return "The lab is down."
    if not state.is_ready():
        return "The lab is starting."
    ready = state.read("ready")
    return "\n".join(
        [
            f"The lab is up at {ready['server']}, with accelerator {ready['accelerator']}.",
            f"Logs: {state.logs}\n",
            _nodes(state),
            f"{'PROCESS':<26}{'PID':<9}EXITS",
            *(f"{name:<26}{p['pid'] or '-':<9}{p['exits']}" for name, p in state.processes().items()),
            "\nIMAGES",
            *sorted(ready["images"].values()),
        ]
    )


def _nodes(state: State) -> str:
    try:
        return kubectl.call(state, "get", "nodes", "--request-timeout=5s")
    except LabError as error:
        return f"{error}\n"
