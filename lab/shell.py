"""A root shell on a node, by SSH from inside the lab's network namespace. It needs no kubelet."""

import shlex
from collections.abc import Sequence

from lab import network
from lab.commands import is_root, run
from lab.errors import LabError
from lab.state import State

SSH_OPTIONS = (
    "BatchMode=yes",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "LogLevel=ERROR",
    "ConnectTimeout=60",
    # The cheapest key exchange for an emulated CPU.
    "KexAlgorithms=curve25519-sha256",
    # Only the lab's own nodes can answer in its namespace, and their keys are new at each start.
    "StrictHostKeyChecking=no",
    "UserKnownHostsFile=/dev/null",
)


def entering(state: State) -> list[str]:
    """Return a prefix that runs a command of the host's in the lab's network namespace."""
    as_owner = [] if is_root() else ["--user", "--preserve-credentials"]
    return ["nsenter", f"--target={state.processes()['supervisor']['pid']}", "--net", *as_owner]


def command(state: State, node_name: str, argv: Sequence[str] = ()) -> list[str]:
    """Return the host command that runs `argv` on the node, or a login shell if `argv` is empty."""
    addresses = {node.name: node.address for node in network.nodes(len(state.read("plan")["guests"]))}
    if node_name not in addresses:
        raise LabError(f"the lab has no node {node_name!r}, only {', '.join(addresses)}")
    return [
        *entering(state),
        *("ssh", "-F", "/dev/null", "-i", str(state.keys / "ssh"), *(f"-o{option}" for option in SSH_OPTIONS)),
        *("--", f"root@{addresses[node_name]}"),
        *([shlex.join(argv)] if argv else []),
    ]


def output(state: State, node_name: str, argv: Sequence[str], failure: str, seconds: float, stdin: str = "") -> str:
    """Run `argv` on the node, and return its output. Raises LabError with `failure` if it fails."""
    return run(command(state, node_name, argv), failure=failure, timeout=seconds, stdin=stdin)
