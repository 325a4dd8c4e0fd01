"""The parent of every process of the lab, inside the lab's network namespace.

The kernel kills its children when it dies, however that happens, and the namespace goes with them.
It exits when its standard input closes, unless a byte came first to say that the lab is to stay up.
"""

import asyncio
import os
import socket
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

from lab import network
from lab.commands import run, search_path
from lab.state import State

RESTART_SECONDS = 1
# These give up on an API server that is not ready, so they start only once serving.json exists.
API_CLIENTS = ("kube-controller-manager", "kube-scheduler")


class Supervisor:
    """Runs the relay, the control plane and the guests. It restarts a control plane program that exits."""

    def __init__(self, state: State, alive_lock: int) -> None:
        self._state = state
        self._alive_lock = alive_lock
        self._processes = {"supervisor": {"pid": os.getpid(), "exits": 0}}

    async def run(self, listener: socket.socket) -> None:
        plan = self._state.read("plan")
        self._state.write("processes", self._processes)
        run(["ip", "-batch", "-"], stdin="\n".join(plan["network"]), failure="cannot make the lab's network")
        await asyncio.gather(
            _relay(listener),
            *(self._keep_running(name, argv) for name, argv in plan["control_plane"].items()),
            *(self._run_once(name, argv) for name, argv in plan["guests"].items()),
        )

    async def _keep_running(self, name: str, argv: list[str]) -> None:
        while name in API_CLIENTS and not (self._state.folder / "serving.json").exists():
            await asyncio.sleep(0.2)
        while True:
            await self._run_once(name, argv)
            await asyncio.sleep(RESTART_SECONDS)

    async def _run_once(self, name: str, argv: list[str]) -> None:
        with self._state.log(name).open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *("setpriv", "--pdeathsig", "KILL", *argv),
                cwd=self._state.folder,
                env={"PATH": search_path()},  # The user's proxy and ETCD_* settings must not reach it.
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[self._alive_lock],
            )
        exits = self._processes.get(name, {}).get("exits", 0)
        self._record(name, process.pid, exits)
        await process.wait()
        self._record(name, 0, exits + 1)

    def _record(self, name: str, pid: int, exits: int) -> None:
        self._processes[name] = {"pid": pid, "exits": exits}
        self._state.write("processes", self._processes)


async def _relay(listener: socket.socket) -> None:
    """Forward connections to the API server, from a socket on the loopback of the host's network namespace."""
    server = await asyncio.start_server(_forward, sock=listener)
    await server.serve_forever()


async def _forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        api_reader, api_writer = await asyncio.open_connection(network.API_ADDRESS, network.API_PORT)
        await asyncio.gather(_copy(reader, api_writer), _copy(api_reader, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()


def _exit_with_starter() -> None:
    if not os.read(sys.stdin.fileno(), 1):
        os._exit(0)


if __name__ == "__main__":
    folder, listener_descriptor, lock_descriptor = sys.argv[1:]
    threading.Thread(target=_exit_with_starter, daemon=True).start()
    supervisor = Supervisor(State(Path(folder)), int(lock_descriptor))
    asyncio.run(supervisor.run(socket.socket(fileno=int(listener_descriptor))))
