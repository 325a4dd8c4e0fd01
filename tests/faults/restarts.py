"""Real restarts of the kubelet on the lab's one node, and what each has done."""

import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field

import yaml

from lab import shell
from lab.state import State
from nodespec.read_only_session import named_node, reading_run
from support.checks.registry import DECLARED_PROBES
from support.engine.run import connect
from support.run.launch import check_input
from tests.faults.causes import NODE, container, create
from tests.onlab.tools import KUBELET_CONFIG, kubectl, objects, on_node, until

OPTIONS = ("--nodes=1", "--without=nfd,local-path", "--hugepages=2M=16")
WITNESS = "witness"
_RESTART_AND_AWAIT_ITS_END = """
    systemctl restart kubelet; echo restarted
    pid=$(systemctl show -P MainPID kubelet)
    while [ -d "/proc/$pid" ]; do sleep 0.5; done
    sleep 0.5; journalctl -u kubelet -n 100 -o cat --no-pager | cut -c -600
"""


@dataclass
class Outcome:
    started: bool
    rejected: dict = field(default_factory=dict)  # The reason of each pod.
    restarted: set = field(default_factory=set)  # The other pods that no longer have the containers that they had.
    log: str = ""  # The end of the log of a kubelet that has exited.

    @property
    def verdict(self):
        return "will-not-start" if not self.started else "drain" if self.rejected or self.restarted else "safe"


@contextmanager
def reading():
    """Yields a function that reads the node. Its inspector stays, since a new pod has the kubelet write its state."""
    workspace = connect(check_input({}, reports=False))
    with reading_run(workspace, [named_node(workspace.cluster, NODE)]) as session:
        (target,) = session.run.targets

        def read():
            target.refresh()
            target.kubelet.forget_settings(original_too=True)
            vars(target.inspector).pop("kubelet", None)  # Its flags.
            return target.read(*DECLARED_PROBES)

        read()
        yield read


def config():
    return yaml.safe_load(on_node(NODE, 'cat "$1"', KUBELET_CONFIG))


def write_config(settings):
    on_node(NODE, 'cat > "$1"', KUBELET_CONFIG, stdin=yaml.safe_dump(settings))


def install(program):
    """Puts a kubelet in place of the node's, as a package manager would."""
    script = "cat > /usr/bin/kubelet.new; chmod +x /usr/bin/kubelet.new; mv /usr/bin/kubelet.new /usr/bin/kubelet"
    with program.open("rb") as file:
        subprocess.run(shell.command(State(), NODE, ["sh", "-ec", script]), stdin=file, check=True)


def containers(*where):
    return {pod["metadata"]["name"]: _ids(pod) for pod in objects("pods", *where) if pod["metadata"]["name"] != WITNESS}


def _ids(pod):
    return [each.get("containerID") for each in pod["status"].get("containerStatuses", [])]


def is_ready_or_failed(pod):
    """A pod that the kubelet has rejected is neither, and has no reason, until its containers have stopped."""
    conditions = {(each["type"], each["status"]) for each in pod["status"].get("conditions", [])}
    return pod["status"]["phase"] == "Failed" or ("Ready", "True") in conditions


def restart(before=None):
    """Restarts the kubelet. `before` has the containers that ran, if not those that run now."""
    before = containers() if before is None else before
    command = shell.command(State(), NODE, ["sh", "-c", _RESTART_AND_AWAIT_ITS_END])
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert watcher.stdout.readline() == "restarted\n"
            # The kubelet rejects this pod, once it has gone through all the older ones.
            create(WITNESS, container(), nodeSelector={"no-such": "label"})
            until(lambda: watcher.poll() is not None or _is_witness_rejected(), "the kubelet to start or to exit")
            log = None if watcher.poll() is None else watcher.stdout.read()
        finally:
            watcher.kill()
            kubectl("delete", "--force", "--grace-period=0", "--ignore-not-found", f"pod/{WITNESS}")
    assert log is None or "kubelet.service: Main process exited" in log, log
    return outcome_since(before) if log is None else Outcome(False, log=log)


def _is_witness_rejected():
    return objects(f"pod/{WITNESS}")[0]["status"]["phase"] == "Failed"


def outcome_since(before):
    pods = until(lambda: all(map(is_ready_or_failed, found := objects("pods"))) and (found,), "the pods to settle")[0]
    named = {pod["metadata"]["name"]: pod for pod in pods}
    rejected = {name: pod["status"]["reason"] for name, pod in named.items() if "reason" in pod["status"]}
    return Outcome(True, rejected, {name for name in before.keys() - rejected if _ids(named[name]) != before[name]})
