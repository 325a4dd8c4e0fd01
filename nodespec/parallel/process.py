"""A worker process, and the pipe between it and the coordinator."""

import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any


class Channel:
    """One end of the pipe.

    If the other process is gone, messages are dropped and answers are None. A worker then stops, and still cleans up.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def send(self, message: object) -> None:
        with suppress(OSError):
            self._connection.send(message)

    def receive(self) -> Any:
        with suppress(OSError, EOFError):
            return self._connection.recv()

    def ask(self, question: object) -> Any:
        self.send(question)
        return self.receive()


class WorkerProcess(Channel):
    """A worker subprocess, and the coordinator's end of the pipe to it."""

    def __init__(self) -> None:
        ours, theirs = Pipe()
        super().__init__(ours)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "nodespec.parallel.worker", str(theirs.fileno())],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C reaches it once, through the coordinator.
            )

    def fileno(self) -> int:
        return self._connection.fileno()

    def interrupt(self) -> None:
        self._process.terminate()

    def close(self) -> int:
        """Close the pipe, wait until the worker has cleaned up and exited, and return its exit status."""
        self._connection.close()
        return self._process.wait()
