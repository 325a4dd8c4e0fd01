"""Starting and stopping the lab. Callers hold the state's change lock."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress

from lab import cache, locks, paths
from lab.commands import as_root
from lab.control import addons, host, kubectl, plan, readiness
from lab.control.snapshot import Snapshot
from lab.errors import LabError
from lab.guest import qemu
from lab.options import Options
from lab.progress import say, step
from lab.state import State
from support.deadlines import attempts

STOP_SECONDS = 60


def start(state: State, options: Options, fingerprint: dict[str, str]) -> subprocess.Popen[bytes]:
    """Start a lab that ends with this process unless it is detached, and return its supervisor."""
    stop(state)
    host.prepare(options)
    materials = plan.gather(options)
    saved = Snapshot(state, [fingerprint, repr(materials), qemu.version()], materials.disks)
    if saved.is_usable() and not options.boot:
        try:
            return _launch(state, options, fingerprint, materials, resume=saved)
        except LabError as error:
            say(f"booting instead, because the snapshot does not work: {error}")
            saved.discard()
            stop(state)
    # With KVM a boot is quick, and a guest's state depends on the host's CPU.
    return _launch(state, options, fingerprint, materials, save=saved if materials.boot.is_emulated else None)


def _launch(
    state: State,
    options: Options,
    fingerprint: dict[str, str],
    materials: plan.Materials,
    resume: Snapshot | None = None,
    save: Snapshot | None = None,
) -> subprocess.Popen[bytes]:
    state.folder.mkdir(mode=0o700)
    if resume:
        resume.lay_out()
    else:
        plan.make_members(state, options, materials)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        plan.write(state, options, materials, port, resuming=bool(resume))
        supervisor = _spawn(state, listener)
    try:
        readiness.await_control_plane(state)
        if resume:
            readiness.await_resumed(state)
        else:
            readiness.await_booted(state, options, materials.images)
            readiness.require_capacity(state, options)
            for manifest in addons.runtime_classes(options):
                kubectl.call(state, "create", "-f", str(manifest))
        if save:
            _save(save)
    except BaseException:
        supervisor.kill()
        supervisor.communicate()
        _await_exit(state)
        _remove_all_but_logs(state)
        raise
    summary = {"server": f"https://127.0.0.1:{port}", "accelerator": materials.boot.accelerator}
    state.write("ready", summary | {"fingerprint": fingerprint, "images": materials.images, "without": options.without})
    return supervisor


def _save(snapshot: Snapshot) -> None:
    try:
        with step("taking a snapshot, for quicker starts"):
            snapshot.take()
    except LabError as error:
        say(f"going on without a snapshot: {error}")


def detach(supervisor: subprocess.Popen[bytes]) -> None:
    """Let the lab outlive this process."""
    assert supervisor.stdin
    with supervisor.stdin:
        supervisor.stdin.write(b"\n")


def stop(state: State) -> None:
    """End the lab's processes, and remove its folder or what a crash left of it."""
    # A recorded pid is ours only while the lock is held.
    if state.is_alive() and (supervisor := state.processes().get("supervisor")):
        with suppress(ProcessLookupError):
            os.kill(supervisor["pid"], signal.SIGKILL)
    _await_exit(state)
    with suppress(FileNotFoundError):
        shutil.rmtree(state.folder)


def _spawn(state: State, listener: socket.socket) -> subprocess.Popen[bytes]:
    with locks.holding(state.alive_lock) as lock, state.log("supervisor").open("ab") as log:
        arguments = [str(state.folder), str(listener.fileno()), str(lock)]
        return subprocess.Popen(
            [*(as_root() or ["unshare"]), "--net", sys.executable, "-m", "lab.control.supervisor", *arguments],
            cwd=paths.PACKAGE.parent,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno(), lock, *cache.descriptors()],
            start_new_session=True,
        )


def _await_exit(state: State) -> None:
    if all(state.is_alive() for _ in attempts(STOP_SECONDS, pause=0.05)):
        raise LabError(f"the lab did not stop: some process still holds {state.alive_lock}")


def _remove_all_but_logs(state: State) -> None:
    for path in set(state.folder.iterdir()) - {state.logs}:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
