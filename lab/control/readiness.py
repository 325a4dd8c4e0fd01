"""Waits for a starting lab to become ready, and fails early if it never will."""

import json
import time
from collections.abc import Callable
from functools import partial

from lab import network, shell
from lab.commands import tail
from lab.control import addons, kubeadm, kubectl, snapshot
from lab.errors import LabError
from lab.options import Options
from lab.progress import step
from lab.state import State
from support.deadlines import attempts
from support.quantities import quantity

DEADLINE_SECONDS = 900
KUBELET_CHECK_SECONDS = 30


def await_control_plane(state: State) -> None:
    with step("starting the control plane"):
        _wait(state, "the API server", partial(is_serving, state))
        state.write("serving", True)


def await_resumed(state: State) -> None:
    with step("resuming the nodes from a snapshot"):
        snapshot.wake(state)
        for node in state.read("plan")["guests"]:
            health = f"--raw=/api/v1/nodes/{node}/proxy/healthz"
            _wait(state, node, partial(_succeeds, kubectl.call, state, "get", health, "--request-timeout=10s"))


def await_booted(state: State, options: Options, images: dict[str, str]) -> None:
    with step("booting the nodes" + (", and joining them with kubeadm" if options.kubeadm else "")):
        if options.kubeadm:
            _join(state, options)
        for node in state.read("plan")["guests"]:
            _await_node(state, node, options.kubelet_unit)
    for addon in addons.available(options, images):
        kubectl.call(state, "apply", "--server-side", "-f", "-", stdin=addons.manifest(addon, images))
    for addon in addons.available(options, images):
        with step(f"starting {addon.name}"):
            for arguments in addon.ready:
                _wait(state, addon.name, partial(_succeeds, kubectl.call, state, *arguments))


def require_capacity(state: State, options: Options) -> None:
    """Raise LabError if a node lacks huge pages, since a kernel that cannot reserve them boots all the same."""
    for node in json.loads(kubectl.call(state, "get", "--raw=/api/v1/nodes"))["items"]:
        for size, count in options.hugepages.items():
            found = node["status"]["capacity"].get(f"hugepages-{size}i", "0")
            wanted = count * options.shape.numa_nodes * quantity(f"{size}i")
            if quantity(found) != wanted:
                name = node["metadata"]["name"]
                raise LabError(
                    f"{name} got {found} of {size} huge pages, not {wanted // 2**20}Mi: give it more --memory"
                )


def is_serving(state: State) -> bool:
    return _succeeds(kubectl.call, state, "get", "--raw=/readyz", "--request-timeout=5s")


def ready_nodes(state: State) -> set[str]:
    """Return the nodes that are Ready, and whose not-ready taint the controller manager has removed."""
    return {
        node["metadata"]["name"]
        for node in json.loads(kubectl.call(state, "get", "--raw=/api/v1/nodes"))["items"]
        if any((c["type"], c["status"]) == ("Ready", "True") for c in node["status"].get("conditions", []))
        and not any(t["key"] == "node.kubernetes.io/not-ready" for t in node["spec"].get("taints", []))
    }


def _join(state: State, options: Options) -> None:
    members = network.nodes(options.nodes)
    for node in members:
        is_active = partial(_succeeds, _ask, state, node.name, "systemctl", "is-active", options.cri)
        _wait(state, f"{options.cri} on {node.name}", is_active)
    token = kubeadm.prepare_cluster(state, options, members[0])
    for node in members:
        try:
            kubeadm.join(state, options, node, token)
        except LabError:
            _check_kubelet(state, node.name, options.kubelet_unit)  # kubeadm does not tell why a kubelet exits.
            raise


def _succeeds(command: Callable[..., str], state: State, *arguments: str) -> bool:
    try:
        command(state, *arguments)
    except LabError:
        return False
    return True


def _ask(state: State, node: str, *argv: str) -> str:
    return shell.output(state, node, argv, f"no answer from {node}", 60)


def _await_node(state: State, node: str, unit: str) -> None:
    next_check = time.monotonic() + KUBELET_CHECK_SECONDS

    def is_ready() -> bool:
        nonlocal next_check
        if time.monotonic() > next_check:
            _check_kubelet(state, node, unit)
            next_check = time.monotonic() + KUBELET_CHECK_SECONDS
        return node in ready_nodes(state)

    _wait(state, node, is_ready)


def _check_kubelet(state: State, node: str, unit: str) -> None:
    ask = partial(_ask, state, node)
    try:
        if int(ask("systemctl", "show", unit, "--property=NRestarts", "--value")) < 2:
            return
        journal = ask("journalctl", f"--unit={unit}", "--output=cat", "--lines=200").splitlines()
    except LabError:
        return  # It is still booting.
    errors = [line for line in journal if line.startswith(("E", "F", "panic"))]
    raise LabError(f"the kubelet of {node} keeps exiting:\n" + tail("\n".join(errors or journal), 3))


def _wait(state: State, subject: str, is_done: Callable[[], bool]) -> None:
    for _ in attempts(DEADLINE_SECONDS):
        _check_processes(state)
        if is_done():
            return
    raise LabError(f"{subject} was not ready in {DEADLINE_SECONDS} s. The logs are in {state.logs}")


def _check_processes(state: State) -> None:
    exited = [name for name, process in state.processes().items() if process["exits"]]
    for name in exited if state.is_alive() else ["supervisor"]:
        log = state.log(name)
        raise LabError(f"{name} exited. The end of {log}:\n{tail(log.read_text(errors='replace'), 6)}")
