"""Runs one program in a container, which need not have a shell."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from support.cluster.api import Cluster
from support.deadlines import Wait
from support.errors import SuiteError
from support.kube.kinds import Object, name_of

_STDOUT, _STDERR, _STATUS = 1, 2, 3


class ExecResult(NamedTuple):
    code: int
    stdout: str
    stderr: str


def execute(cluster: Cluster, pod: Object, container: str, command: Sequence[str]) -> ExecResult:
    """Raises SuiteError if the program cannot be started, or has not ended by the deadline of an exec."""
    from websocket import WebSocketException

    seconds, what = cluster.seconds(Wait.EXEC), f"{command[0]} in {name_of(pod)}/{container}"
    query = {"command": list(command), "container": container, "stdout": "true", "stderr": "true"}
    cluster.before_write()
    try:
        with cluster.timing(Wait.EXEC):
            stream = cluster.connection.stream(f"{cluster.path_of(pod)}/exec", query, seconds)
            end = time.monotonic() + seconds
            try:
                while stream.is_open() and time.monotonic() < end:
                    stream.update(timeout=1)
                stdout, stderr, status = (stream.read_channel(each) or b"" for each in (_STDOUT, _STDERR, _STATUS))
            finally:
                stream.sock.shutdown()
    except (WebSocketException, OSError) as error:
        raise SuiteError(f"cannot run {what}: {str(error).partition(' -+-+- ')[0]}") from None
    if not status:
        raise SuiteError(f"{what} was not seen to end within {seconds:g} s")
    told = json.loads(status)
    codes = [each["message"] for each in told.get("details", {}).get("causes", []) if each.get("reason") == "ExitCode"]
    if told["status"] != "Success" and not codes:
        raise SuiteError(f"cannot run {what}: {told.get('message')}")
    return ExecResult(int(codes[0]) if codes else 0, stdout.decode(errors="replace"), stderr.decode(errors="replace"))
