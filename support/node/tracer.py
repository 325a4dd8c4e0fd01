"""Turns the kernel's tracer on for some CPUs of a node. That is a change to the node, and is recorded as one."""

from support.cpu.cpulist import Cpus, format_list
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS
from support.node.record import record_change
from support.node.target import TargetNode


class Tracer:
    """A tracefs instance of the run's own, which has started."""

    def __init__(self, target: TargetNode, cpus: Cpus) -> None:
        self._target, self._name = target, f"nodespec-{target.workspace.id}"
        target.claim()
        self._record(self._name)
        spans = (span.partition("-") for span in format_list(cpus).split(","))
        only = " || ".join(f"(CPU >= {first} && CPU <= {last or first})" for first, _, last in spans)
        self._began = _run(target, "start", self._name, only).strip()

    def finish(self) -> NodeFiles:
        """Remove the instance, and return what it has seen."""
        seen = NodeFiles(_run(self._target, "read", self._name, self._began))
        remove_instance(self._target, self._name)
        self._record(None)
        return seen

    def _record(self, instance: str | None) -> None:
        record_change(self._target.cluster, self._target.node, self._target.workspace.id, trace=instance)


def remove_instance(target: TargetNode, name: str) -> None:
    _run(target, "stop", name)


def _run(target: TargetNode, *arguments: str) -> str:
    return target.inspector.shell.run("sh", "-c", (SCRIPTS / "trace.sh").read_text(), "trace", *arguments)
