"""Snapshots of a lab that has just become ready: its nodes' memory and disks, etcd's data, and the keys."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from lab import cache, network, paths, shell
from lab.commands import tail
from lab.errors import LabError
from lab.guest import monitor
from lab.state import State

KEPT = 2  # The number of snapshots to keep. Each takes about 0.7 GB for each node.
LIFETIME_SECONDS = 30 * 24 * 3600  # Well within the certificates' lifetime.
UNLIMITED = 1 << 40
# After a resume the API server's end of each connection is gone, and a client would take half a minute to notice.
HANG_UP = f"ss --kill --tcp dst {network.API_ADDRESS}"
WAKE = f"echo; read now; date -s @$now; {HANG_UP}; ip -all netns exec {HANG_UP}"


class Snapshot:
    """A saved lab, which can be resumed instead of booted."""

    def __init__(self, state: State, inputs: object, disks: Sequence[Path] = ()) -> None:
        """Locate the snapshot for these inputs and the lab's present source. A change to either needs a new one.

        So does a new build of the `disks` below its own, which has the same name and other blocks.
        """
        builds = [disk.stat().st_mtime_ns for disk in disks]
        source = sorted(path for path in paths.PACKAGE.rglob("*") if path.is_file() and path.suffix != ".pyc")
        self._state = state
        self.folder = state.snapshots / cache.digest([inputs, builds, list(map(cache.file_digest, source))])

    def is_usable(self) -> bool:
        keys = self.folder / "keys"
        return keys.exists() and time.time() - keys.stat().st_mtime < LIFETIME_SECONDS

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def take(self) -> None:
        """Save the running lab, which is paused meanwhile. The folder gets its final name only once it is complete."""
        state, draft = self._state, self._state.snapshots / "partial"
        try:
            state.snapshots.mkdir(mode=0o700, exist_ok=True)
            self._make_room(draft)
            draft.mkdir()
            with ExitStack() as standstill:
                guests = {node: standstill.enter_context(_paused(state, node)) for node in state.read("plan")["guests"]}
                with _frozen(state.processes()["etcd"]["pid"]):
                    shutil.copytree(state.folder / "etcd", draft / "etcd")
                for node, guest in guests.items():
                    guest.execute("migrate-set-parameters", **{"max-bandwidth": UNLIMITED})
                    guest.execute("migrate", uri=f"exec:cat > {os.path.relpath(draft, state.folder)}/{node}.memory")
                for node, guest in guests.items():
                    _await_memory(node, guest)
                    for disk in (f"{node}.qcow2", f"{node}.tar"):
                        shutil.copy(state.folder / disk, draft)
            shutil.copytree(state.keys, draft / "keys")
            draft.rename(self.folder)
        except OSError as error:
            raise LabError(str(error)) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def lay_out(self) -> None:
        """Copy the snapshot into the lab's folder. Memory files are symlinked, since QEMU only reads them."""

        def copy(source: str, target: str) -> None:
            (os.symlink if source.endswith(".memory") else shutil.copy)(source, target)

        self.folder.touch()
        shutil.copytree(self.folder, self._state.folder, copy_function=copy, dirs_exist_ok=True)
        self._state.folder.chmod(0o700)

    def _make_room(self, draft: Path) -> None:
        others = sorted(set(self._state.snapshots.iterdir()) - {draft, self.folder}, key=os.path.getmtime, reverse=True)
        for folder in (draft, self.folder, *others[KEPT - 1 :]):
            shutil.rmtree(folder, ignore_errors=True)


def arguments(node: str) -> list[str]:
    """Return the QEMU arguments that load the node's guest from the snapshot, and keep it paused."""
    return ["-S", "-incoming", f"exec:cat {node}.memory"]


def wake(state: State) -> None:
    """Resume the loaded guests, set their clocks, and close their stale connections to the API server."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(_wake, state), state.read("plan")["guests"]))


def _wake(state: State, node: str) -> None:
    with monitor.connected(state, node) as guest:
        while guest.execute("query-status")["status"] == "inmigrate":
            time.sleep(0.1)
        guest.execute("cont")
    # Send the time only once the shell is ready to read it: logging in takes seconds on a cold emulator.
    pipe = subprocess.PIPE
    command = shell.command(state, node, ["sh", "-ec", WAKE])
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as session:
        assert session.stdout
        session.stdout.readline()
        _, complaints = session.communicate(f"{time.time()}\n")
    if session.returncode:
        raise LabError(f"cannot wake {node}:\n{tail(complaints)}")


def _await_memory(node: str, guest: monitor.Monitor) -> None:
    while (progress := guest.execute("query-migrate"))["status"] != "completed":
        if progress["status"] == "failed":
            raise LabError(f"cannot write the memory of {node}: {progress.get('error-desc')}")
        time.sleep(0.1)


@contextmanager
def _paused(state: State, node: str) -> Iterator[monitor.Monitor]:
    with monitor.connected(state, node) as guest:
        guest.execute("stop")
        try:
            yield guest
        finally:
            guest.execute("migrate_cancel")
            guest.execute("cont")


@contextmanager
def _frozen(pid: int) -> Iterator[None]:
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)
