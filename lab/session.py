"""The lab's interface for other code: start it, stop it, and get the variables that point at it."""

import argparse
import os
import signal
import subprocess
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from lab import catalog, locks, paths
from lab.arguments import from_arguments
from lab.control import fingerprint, host, lifecycle, plan, readiness
from lab.errors import LabError
from lab.options import Options
from lab.progress import say
from lab.state import State
from support.deadlines import attempts

RESTART_SECONDS = 120


@contextmanager
def running(
    args: argparse.Namespace, unneeded: Collection[str] = (), wants_devices: bool = False
) -> Iterator[dict[str, str]]:
    """Start a lab with these options if none is up, and yield the environment variables that point at it.

    On exit the lab is stopped, unless it was up before. A new lab also leaves out the `unneeded` parts, as if they were
    in --without, and with `wants_devices` has --devices. One that is up may have any of these or not.
    """
    state = State()
    supervisor = _ensure(state, from_arguments(args), unneeded, wants_devices)
    try:
        yield environment()
    finally:
        if supervisor:
            with locks.holding(state.change_lock):
                if supervisor.poll() is None or not state.is_alive():  # Otherwise somebody has started a newer lab.
                    lifecycle.stop(state)
            supervisor.communicate()


@contextmanager
def apart(purpose: str, options: Options) -> Iterator[State]:
    """Yield a new lab that only this process uses, and stop it afterwards. The user's own may be up meanwhile."""
    state = State(paths.state_folder() / purpose / "current")
    with locks.holding(state.change_lock):
        supervisor = lifecycle.start(state, options, fingerprint.of(options))
        try:
            yield state
        finally:
            lifecycle.stop(state)
            supervisor.communicate()


def up(args: argparse.Namespace) -> None:
    """Make sure that a lab with these options is up, and leave it so."""
    if supervisor := _ensure(State(), from_arguments(args)):
        lifecycle.detach(supervisor)


def build(args: argparse.Namespace) -> None:
    """Fill the cache with all that a lab with these options starts from."""
    chosen = from_arguments(args)
    host.prepare(chosen, only_to_build=True)
    plan.gather(chosen)


def down() -> None:
    state = State()
    with locks.holding(state.change_lock):
        lifecycle.stop(state)


def environment() -> dict[str, str]:
    state = State()
    state.require_ready()
    others = [folder for folder in os.get_exec_path() if folder != str(state.bin)]
    return {
        "KUBECONFIG": str(state.kubeconfig),
        "NODESPEC_SETTINGS": str(state.settings),
        "PATH": os.pathsep.join([str(state.bin), *others]),
    }


def restart_api_server() -> None:
    """Kill the API server, and return when the one that the supervisor starts in its place is ready."""
    state = State()
    state.require_ready()
    before = state.processes()["kube-apiserver"]
    if not before["pid"]:
        raise LabError(f"the API server is not running: see {state.log('kube-apiserver')}")
    os.kill(before["pid"], signal.SIGKILL)
    for _ in attempts(RESTART_SECONDS):
        if state.processes()["kube-apiserver"] != before and readiness.is_serving(state):
            return
    raise LabError(f"the API server did not come back: see {state.log('kube-apiserver')}")


def _ensure(
    state: State, chosen: Options, unneeded: Collection[str] = (), wants_devices: bool = False
) -> subprocess.Popen[bytes] | None:
    """Start a lab and return its supervisor, or return None if a lab with these options is already up."""
    with locks.holding(state.change_lock):
        is_up = state.is_ready()
        spared = set(unneeded) & set(state.read("ready").get("without", ())) if is_up else unneeded
        has_devices = catalog.DEVICES in state.read("ready").get("images", ()) if is_up else wants_devices
        devices = chosen.devices or has_devices
        chosen = replace(chosen, without=tuple(sorted({*chosen.without, *spared})), devices=devices)
        wanted = fingerprint.of(chosen)
        if not is_up:
            return lifecycle.start(state, chosen, wanted)
        if different := fingerprint.differences(state.read("ready")["fingerprint"], wanted):
            raise LabError(f"a lab is up with other {', '.join(different)}. Stop it first: nodespec lab down")
        if dead := [name for name in state.read("plan")["guests"] if not state.processes()[name]["pid"]]:
            raise LabError(f"the lab that is up has lost {', '.join(dead)}. Stop it first: nodespec lab down")
        say("using the lab that is up")
        return None
