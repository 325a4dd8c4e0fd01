"""The gate: publishes each node's verdict as a Node condition, for a controller that keeps failing nodes out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from textwrap import shorten

from support import progress, redaction
from support.cluster.api import ApiError, Cluster
from support.cluster.leases import LOST_LEASE
from support.cluster.node_condition import PERMISSION, NodeCondition, own_condition, set_condition
from support.cluster.permissions import lacking
from support.engine.run import connect
from support.engine.survey import given_nodes
from support.engine.waivers import read_waivers
from support.errors import BadInput, SuiteError
from support.kube.kinds import Object, labels_of, name_of
from support.kube.nodes import identity_of
from support.node.record import record_of
from support.report.model import Report
from support.report.text import printable, some_names
from support.run.launch import Invocation
from support.run.node_verdict import NodeVerdict, NodeVerdicts
from support.run.selection import Scenario
from support.settings import CoreSettings
from support.vocabulary import needs_of

MOST_CHARACTERS = 300
UNCHANGED = "stays as it was"


def missing_for_gate(cluster: Cluster, settings: CoreSettings) -> list[str]:
    """Return the permissions that the gate needs and the user lacks."""
    return list(lacking(cluster, PERMISSION)) if settings.gate and not settings.gate_dry_run else []


def check_gate(settings: CoreSettings, nodes: Iterable[Object], missing: list[str]) -> None:
    """Raise BadInput if a permission is missing, or the gate's type of condition is somebody else's."""
    if missing:
        raise BadInput(f"settings: gate needs a permission that you lack: {'; '.join(missing)}")
    try:
        for node in nodes if settings.gate else ():
            own_condition(node, str(settings.gate))
    except BadInput as error:
        raise BadInput(f"settings: gate: {error}. Name another type") from None


def announcement(settings: CoreSettings) -> str:
    if settings.bundle:
        return f"Gate: a bundle sets no condition, so {settings.gate} {UNCHANGED}"
    verb = "says how it would set" if settings.gate_dry_run else "sets"
    return f"Gate: at its end a run {verb} the condition {settings.gate} of the given nodes"


def for_a_rerun(settings: CoreSettings, userdata: Mapping[str, str]) -> dict[str, str]:
    """Return the -D options of the command that runs the failures again. A part of the selection opens no gate."""
    return dict(userdata) | ({"gate_dry_run": "yes"} if settings.gate else {})


def gated(invocation: Invocation, settings: CoreSettings, selected: list[Scenario]) -> Invocation:
    """Return the invocation, made to set the condition before it publishes the report. Call it before any scenario."""
    if not settings.gate:
        return invocation
    gate = None if settings.bundle else Gate(connect(settings).cluster, settings, selected)
    progress.say(announcement(settings))

    def publish(
        report: Report, settings: CoreSettings, command: list[str], userdata: Mapping[str, str], bad_input: str | None
    ) -> int:
        report.problems += gate.publish(report, bad_input) if gate else []
        return invocation.publish(report, settings, command, for_a_rerun(settings, userdata), bad_input)

    return replace(invocation, publish=publish)


class Gate:
    """The given nodes as they were before the run, and the writing of their conditions after it."""

    def __init__(self, cluster: Cluster, settings: CoreSettings, selected: list[Scenario]) -> None:
        self._cluster, self._settings, self._kind = cluster, settings, str(settings.gate)
        self._selection = {str(scenario.location): needs_of(scenario) for scenario in selected}
        self._waivers = read_waivers(settings.waivers)
        given = given_nodes(cluster, settings)
        self._nodes = {name_of(node): node for node, _ in given}
        self._rebootable = {name_of(node) for node, disposable in given if disposable and settings.may_reboot}
        check_gate(settings, self._nodes.values(), missing_for_gate(cluster, settings))

    def publish(self, report: Report, bad_input: str | None) -> list[str]:
        """Set each node's condition, say what came of it, and return a message for each kind of failure."""
        problems = [*report.problems, *filter(None, [bad_input])]
        if any(LOST_LEASE in each for each in problems):
            progress.say(f"\nGate: {self._kind} {UNCHANGED}, since the run has lost its lease")
            return []
        labels = {name: labels_of(node) for name, node in self._nodes.items()}
        judged = report.model_copy(update={"problems": problems})
        verdicts = NodeVerdicts(judged, self._selection, labels, self._waivers, self._settings.strict)
        found = {name: verdicts.of(name) for name in self._nodes}
        any_passed = any(each.word == "passed" for each in found.values())
        said, unset = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        outage = None  # After one, each further node would wait for the API server in vain.
        for name in sorted(found, key=lambda name: found[name].word != "failed"):
            try:
                if outage:
                    raise outage
                said[self._publish(name, found[name], report, any_passed)].append(name)
            except SuiteError as error:
                unset[str(error).replace(f'"{name}"', "NODE")].append(name)
                if isinstance(error, ApiError) and error.status not in (403, 409, 422):
                    outage = error
        progress.say(f"\nGate: {self._kind}{', in a dry run' * self._settings.gate_dry_run}")
        for text, names in said.items():
            progress.say(printable(f"  {some_names(names)}: {text}"))
        return [
            f"the condition {self._kind} could not be set on {some_names(names)}: {why}" for why, names in unset.items()
        ]

    def _publish(self, name: str, verdict: NodeVerdict, report: Report, any_passed: bool) -> str:
        """Set one node's condition if the verdict calls for that, and return what was done and why."""
        told = f"{UNCHANGED}: {verdict.summary}"

        def choose(node: Object) -> NodeCondition | None:
            nonlocal told
            chosen = self._condition(node, verdict, report, any_passed)
            if isinstance(chosen, str):
                told = f"{UNCHANGED}: {chosen}"
                return None
            told = f"{chosen.status}: {verdict.summary}"
            return None if self._settings.gate_dry_run else chosen

        try:
            if verdict.word != "open":
                set_condition(self._cluster, self._nodes[name], self._kind, choose)
        except ApiError as error:
            if error.status != 404:
                raise
            return "has been removed from the cluster"
        return told

    def _condition(self, node: Object, verdict: NodeVerdict, report: Report, any_passed: bool) -> NodeCondition | str:
        """Return the condition for the node as it is now, or why it gets none."""
        before, may_reboot = self._nodes[name_of(node)], name_of(node) in self._rebootable
        if identity_of(node, boot=not may_reboot) != identity_of(before, boot=not may_reboot):
            return "it was replaced or rebooted during the run"
        old = own_condition(node, self._kind) or {}
        boot = f"boot {node['status']['nodeInfo'].get('bootID', '')[:8]}".strip()
        opening = f"Run {report.run}, {boot}: "
        message = shorten(printable(redaction.free_text(opening + verdict.summary)), MOST_CHARACTERS)
        if verdict.word == "failed":
            return NodeCondition("False", "Failed", message)
        if verdict.word == "unproven":
            # Another node's pass shows that the fault is not ours.
            if any_passed and old.get("status") == "True" and f", {boot}: " not in old.get("message", ""):
                return NodeCondition("Unknown", "NotJudged", f"{opening}not judged since the node was rebooted")
            return verdict.summary
        if record := record_of(node):
            return f"it bears changes that run {record.run} has not undone"
        if old.get("status") == "False" and self._is_newer(old, before, report):
            return "another run has found it failing meanwhile"
        return NodeCondition("True", "Passed", message)

    def _is_newer(self, condition: Object, before: Object, report: Report) -> bool:
        """Return whether the condition was set after the first of this run's results was taken."""
        starts = [each.started for each in report.provenance.resumed] if report.provenance else []
        if starts and (heartbeat := condition.get("lastHeartbeatTime")):
            return datetime.fromisoformat(heartbeat) >= min(starts).replace(microsecond=0)
        return condition != own_condition(before, self._kind)
