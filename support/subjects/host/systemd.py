"""Has the node's systemd reload its units, or restart the container runtime."""

from contextlib import suppress

from support.cluster.shell import ShellLost
from support.deadlines import Wait, attempts
from support.engine.needs import Candidate, Systemd
from support.errors import NotRun, SuiteError
from support.kube.nodes import versions_of
from support.node.inspector import ON_NODE
from support.node.record import record_change
from support.node.target import TargetNode
from support.workloads.containers import Workloads
from support.workloads.disturbances import await_admissions

UNITS = {"containerd": "containerd.service", "cri-o": "crio.service"}
RESTART = 'systemctl restart "$1" || { systemctl reset-failed "$1"; systemctl start "$1"; }'


def runtime_unit(target: TargetNode) -> str | None:
    return UNITS.get(versions_of(target.node)["runtime"].partition(":")[0])


def invocation_of(target: TargetNode, unit: str) -> str | None:
    """Return the id of the unit's present start, or None unless it is active."""
    show = ("systemctl", "show", "--property=ActiveState,InvocationID", unit)
    told = target.inspector.shell.run(*ON_NODE, *show, retry_seconds=target.cluster.seconds(Wait.KUBELET_RESTART))
    fields = dict(line.partition("=")[::2] for line in told.splitlines())
    return fields["InvocationID"] if fields.get("ActiveState") == "active" else None


class RuntimeService(Systemd):
    """The need for a node whose container runtime is a service of systemd too."""

    def check_node(self, candidate: Candidate) -> None:
        super().check_node(candidate)
        if not ((unit := runtime_unit(candidate.target)) and invocation_of(candidate.target, unit)):
            raise NotRun(f"has no active {' or '.join(UNITS.values())}")


def reload_units(workloads: Workloads) -> None:
    """Reload, and then start a pod: systemd applies what it remembers of a slice when the next unit joins it."""
    workloads.remember()
    workloads.cluster.before_write()
    workloads.target.inspector.shell.run(*ON_NODE, "systemctl", "daemon-reload")
    await_admissions(workloads)


def restart_runtime(workloads: Workloads) -> None:
    """Restart it from a unit of its own, since the exec that asks for it goes through the runtime."""
    target, cluster = workloads.target, workloads.cluster
    unit = str(runtime_unit(target))
    before = invocation_of(target, unit)
    workloads.remember()
    record_change(cluster, target.node, workloads.workspace.id, restarted_runtime=unit)
    with cluster.timing(Wait.KUBELET_RESTART):
        with suppress(ShellLost):
            launch = ("systemd-run", "--quiet", "--collect", "--no-block", "/bin/sh", "-c", RESTART.replace("$", "$$"))
            target.inspector.shell.run_once(*ON_NODE, *launch, "sh", unit)
        if not any(
            invocation_of(target, unit) not in (None, before) for _ in attempts(cluster.seconds(Wait.KUBELET_RESTART))
        ):
            raise SuiteError(f"{unit} on {target.name} has not restarted")
    await_admissions(workloads)
