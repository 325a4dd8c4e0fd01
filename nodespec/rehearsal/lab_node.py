"""The one node of a lab, which is read and changed over SSH. It never uses the user's kubeconfig."""

import json
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import yaml

from lab import shell
from lab.control import kubectl
from lab.errors import LabError
from lab.state import State
from support.cluster.shell import Shell
from support.deadlines import Wait, attempts
from support.kube.kinds import Object
from support.kubelet.schema import HEAD
from support.kubelet.settings import KubeletSettings
from support.node.inspector import Inspector
from support.node.kubelet_install import DEFAULT_ROOT
from support.node.reading import PROBES, Reading, reading_of

T = TypeVar("T")
NAME = "worker-1"
CONFIG = f"{DEFAULT_ROOT}/config.yaml"
WITNESS = "witness"
_RESTART_AND_AWAIT_ITS_END = """
    systemctl restart kubelet; echo restarted
    pid=$(systemctl show -P MainPID kubelet)
    while [ -d "/proc/$pid" ]; do sleep 0.5; done
    sleep 0.5; journalctl -u kubelet -n 100 -o cat --no-pager | cut -c -2000
"""


def until(read: Callable[[], T | None], what: str, seconds: float = Wait.POD_START.seconds) -> T:
    for _ in attempts(seconds):
        if found := read():
            return found
    raise LabError(f"waited {seconds:.0f} s in vain for {what}")


class _Ssh(Shell):
    def __init__(self, state: State) -> None:
        self._state = state

    def run(self, *command: str, retry_seconds: float | None = None) -> str:
        script = f"{shlex.join(command)} < /dev/null"  # The node's SSH server takes only short commands.
        return shell.output(self._state, NAME, ["sh"], "a command on the clone failed", 600, script)


class _Inspector(Inspector):
    """An inspector's pod would take a place among the stand-ins, and have the kubelet write its checkpoints."""

    def __init__(self, ssh: Shell) -> None:
        self.node, self.shell = NAME, ssh


@dataclass
class LabNode:
    """The clone."""

    state: State

    def sh(self, script: str, *arguments: str) -> str:
        return _Ssh(self.state).run("sh", "-ec", script, "sh", *arguments)

    def kubectl(self, *arguments: str, given: Object | None = None) -> str:
        return kubectl.call(self.state, *arguments, stdin=json.dumps(given) if given else "")

    def get(self, path: str) -> Object:
        found: Object = json.loads(self.kubectl("get", f"--raw=/api/v1/{path}"))
        return found

    def metrics(self) -> str:
        return self.kubectl("get", f"--raw=/api/v1/nodes/{NAME}/proxy/metrics")

    def create(self, manifest: Object) -> Object:
        created: Object = json.loads(self.kubectl("create", "-o=json", "-f=-", given=manifest))
        return created

    def pods(self) -> dict[str, Object]:
        return {pod["metadata"]["name"]: pod for pod in self.get("namespaces/default/pods")["items"]}

    def read(self) -> Reading:
        node, inspector = self.get(f"nodes/{NAME}"), _Inspector(_Ssh(self.state))
        settings = KubeletSettings.of(node, self.get(f"nodes/{NAME}/proxy/configz")["kubeletconfig"])
        pods, files = list(self.pods().values()), inspector.read(*PROBES)
        return reading_of(node, pods, files, settings, inspector.kubelet, DEFAULT_ROOT, lambda _: False)

    def write(self, path: str, text: str) -> None:
        self.sh('printf %s "$2" > "$1"', path, text)

    def configure(self, config: Object) -> None:
        self.write(CONFIG, yaml.safe_dump(HEAD | config))

    def restart_kubelet(self) -> str | None:
        """Return the end of the kubelet's log if it exits, or None once it has admitted or rejected every pod."""
        command = shell.command(self.state, NAME, ["sh", "-c", _RESTART_AND_AWAIT_ITS_END])
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace") as watcher:
            assert watcher.stdout
            try:
                if watcher.stdout.readline() != "restarted\n":
                    raise LabError(f"cannot restart the kubelet of {NAME}")
                self.witness(unless=lambda: watcher.poll() is not None)
                log = None if watcher.poll() is None else watcher.stdout.read()
            finally:
                watcher.kill()
        if log is not None and "kubelet.service: Main process exited" not in log:
            raise LabError(f"the connection to {NAME} was lost")
        return log

    def witness(self, unless: Callable[[], bool] = bool) -> None:
        """Have the kubelet reject a new pod, which it does only after it has gone through all the older ones."""
        spec = {"nodeName": NAME, "nodeSelector": {"no-such": "label"}, "containers": [{"name": "a", "image": "none"}]}
        self.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": WITNESS}, "spec": spec})
        try:
            until(lambda: unless() or "startTime" in self.pods()[WITNESS]["status"], "the kubelet")
        finally:
            self.kubectl("delete", "--force", "--grace-period=0", f"pod/{WITNESS}")
