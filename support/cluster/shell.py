"""Runs many commands in a pod over one long-lived exec, since opening an exec takes seconds on a slow node."""

import re
import secrets
import shlex
import time
from typing import TYPE_CHECKING

from support import redaction
from support.cluster.api import ApiError, Cluster
from support.deadlines import Wait, attempts
from support.errors import SuiteError
from support.kube.kinds import Object, name_of

if TYPE_CHECKING:
    from kubernetes.stream.ws_client import WSClient


class ShellLost(SuiteError):
    """The connection broke, as it does when the kubelet or the API server restarts."""


class Shell:
    """A shell in one pod. It connects on first use, and again after a broken connection."""

    def __init__(self, cluster: Cluster, pod: Object, container: str | None = None) -> None:
        self._cluster = cluster
        self._pod = pod
        self._container = {"container": container} if container else {}
        self._stream: WSClient | None = None

    def run(self, *command: str, retry_seconds: float | None = None) -> str:
        """Run a command and return its output. It is run again after a broken connection, so it must be idempotent."""
        retry_seconds = self._cluster.seconds(Wait.API_OUTAGE) if retry_seconds is None else retry_seconds
        with self._cluster.timing(Wait.EXEC):
            for last in attempts(retry_seconds):
                try:
                    return self.run_once(*command)
                except ShellLost:
                    if last:
                        raise
        raise SuiteError("unreachable")

    def open(self) -> None:
        """Connect now, retrying while the API server fails.

        `run_once` cannot retry, since it never knows whether its command has run.
        """
        self.run("true")

    def run_once(self, *command: str) -> str:
        """Run a command at most once and return its output. Raises ShellLost if the connection breaks."""
        from websocket import WebSocketException

        try:
            output, status = self._converse(command)
        except BaseException as error:
            self.close()
            if getattr(error, "status_code", None) == 403:
                raise ApiError(403, f"not permitted to exec into pod {name_of(self._pod)}") from None
            if isinstance(error, WebSocketException | OSError):
                reason = str(error).partition(" -+-+- ")[0]
                raise ShellLost(f"cannot exec into pod {name_of(self._pod)}: {reason}") from None
            raise
        if status:
            raise SuiteError(
                f"a command in pod {name_of(self._pod)} exited with {status}: {redaction.free_text(output)[-500:]}"
            )
        return output

    def close(self) -> None:
        if self._stream:
            self._stream.sock.shutdown()
            self._stream = None

    def _converse(self, command: tuple[str, ...]) -> tuple[str, int]:
        seconds = self._cluster.seconds(Wait.EXEC)
        if not self._stream:
            query = {"command": "sh", "stdin": "true", "stdout": "true", "stderr": "true", **self._container}
            self._stream = self._cluster.connection.stream(f"{self._cluster.path_of(self._pod)}/exec", query, seconds)
        mark = secrets.token_hex(8)
        self._stream.write_stdin(f"{shlex.join(command)} </dev/null 2>&1; echo {mark} $?\n".encode())
        received = b""
        end = time.monotonic() + seconds
        while not (status := re.search(rf"{mark} (\d+)\n$".encode(), received[-32:])):
            if not self._stream.is_open() or time.monotonic() > end:
                raise ConnectionError("the connection closed or went silent")
            received += self._stream.read_stdout(timeout=1) or b""
        return received[: -len(status[0])].decode(errors="replace"), int(status[1])
