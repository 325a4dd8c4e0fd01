"""The contents of report.json."""

from datetime import UTC, date, datetime
from typing import Literal

from pydantic import BaseModel, computed_field

from support.cpu.picture import CpuMap
from support.findings import Observed
from support.report.view import NodeView

Outcome = Literal["passed", "failed", "error", "not-run", "known-fault"]
Verdict = Literal["pass", "partial", "fail"]


class StepRecord(BaseModel):
    """One step of a scenario, and how it ended."""

    keyword: str
    text: str
    table: list[list[str]] = []  # The heading comes first.
    status: Literal["passed", "failed", "error", "skipped"]
    seconds: float = 0


class Heading(BaseModel):
    """A Feature or a Rule, as written."""

    name: str
    description: str = ""


class FindingRecord(BaseModel):
    """One thing that a failed step found wrong."""

    kind: str
    text: str
    node: str | None = None


class ExaminedRecord(BaseModel):
    """An expectation, and the things that were checked against it."""

    expected: str
    count: int
    names: list[str] = []  # The names of the first few things. Some things have no name.


class WaiverRecord(BaseModel):
    """Why the cluster's owner accepts a failure, and until when."""

    reason: str
    expires: date
    location: str  # path:line

    def has_expired(self, now: datetime) -> bool:
        return now.astimezone(UTC).date() > self.expires


class Result(BaseModel):
    """One scenario, or one row of an outline, on one node."""

    id: str
    case: str
    name: str
    subject: str = ""  # Empty for a user's own scenario.
    own: bool = False  # It is a user's own scenario, which has to pass.
    outcome: Outcome
    applies: bool = True  # False if it was not run because it is not meant for the given nodes.
    waivers: list[WaiverRecord] = []  # If it has any, its failure or known fault is waived.
    reason: str | None = None
    node: str | None = None
    ran_on: list[str] = []  # If it ran on several nodes, all of them.
    failed_on: list[str] = []  # If its steps ran on each of several nodes, those on which one failed.
    passed_on: list[str] = []  # If it had several nodes, those that were examined and came through every step.
    unjudged: dict[str, str] = {}  # Each given node that it had to judge and could not, with the reason.
    seconds: float = 0
    location: str = ""  # path:line, as behave takes it
    tags: list[str] = []  # without the @
    feature: Heading = Heading(name="")
    rule: Heading | None = None
    steps: list[StepRecord] = []
    notes: list[str] = []
    examined: list[ExaminedRecord] = []
    observed: list[Observed] = []
    left_out: list[str] = []  # Each a node, container or step that was not examined, with the reason.
    findings: list[FindingRecord] = []
    kubelet: dict[str, str] = {}  # The settings in force while it ran.
    cpu_map: CpuMap | None = None
    evidence: dict[str, str] = {}  # file name -> text; only for what went wrong

    @property
    def is_unexcused(self) -> bool:
        """Whether it is an error, or a failure that neither a known fault nor a waiver excuses."""
        return self.outcome in ("failed", "error") and not self.waivers

    @property
    def offenders(self) -> set[str]:
        """The nodes on which it failed, or else the one on which it ran."""
        return {*self.failed_on, *(each.node for each in self.findings if each.node)} or {self.node or ""}


class NodeRecord(BaseModel):
    """A node that the run used, as it was before any change."""

    name: str
    versions: dict[str, str]  # kubelet, runtime, kernel, os
    hardware: dict[str, str]
    kubelet: dict[str, str]


class NodeKind(BaseModel):
    """A group of nodes with the same versions and hardware, none of which the run tested."""

    description: str
    count: int
    example: str


class Operator(BaseModel):
    """Who started a run."""

    user: str = ""  # As the API server names them. Empty if it does not, or if the run had no cluster.
    login: str = ""  # user@host, on the machine where the command ran.


class EarlierRun(BaseModel):
    """A run that was resumed, and whose results were taken over."""

    run: str
    started: datetime
    operator: Operator


class Provenance(BaseModel):
    """Who asked for what, and the inputs as they were when the run began. Secrets are redacted."""

    operator: Operator
    shard_users: list[str] = []  # As whom the pods of --in-cluster ran.
    resumed: list[EarlierRun] = []
    command: str = ""
    selection: dict[str, str] = {}
    unselected: list[str] = []  # The user's own scenarios that are in the selected files, and were not selected.
    settings: dict[str, str] = {}  # Those that differ from their defaults.
    defaults: dict[str, str] = {}  # The others that have a value.
    files: dict[str, str] = {}  # path -> SHA-256
    bundle: str = ""  # The SHA-256 of what --from names, or why it has none.


class Report(BaseModel):
    """Everything that one run found."""

    format: Literal[1] = 1
    run: str
    started: datetime
    seconds: float = 0
    context: str = ""
    server: str = ""
    provenance: Provenance | None = None
    versions: dict[str, str] = {}  # nodespec, kubernetes, and each subject that was found
    images: dict[str, str] = {}  # name -> digest
    nodes: list[NodeRecord] = []
    views: list[NodeView] = []  # Of the nodes that an audit has read.
    untested: list[NodeKind] = []
    unjudged: dict[str, str] = {}  # Each given node on which nothing could run, with the reason.
    timings: dict[str, float] = {}  # activity -> seconds
    problems: list[str] = []  # Outside any scenario: an interruption, a clean-up that failed.
    idle_waivers: list[str] = []  # Each that has expired or is unused.
    scenarios: list[Result] = []

    @property
    def ran_anything(self) -> bool:
        return any(result.outcome != "not-run" for result in self.scenarios)

    @property
    def not_judged(self) -> dict[str, str]:
        """The given nodes that the run or any scenario could not judge, each with its first reason."""
        nodes = dict(self.unjudged)
        for result in self.scenarios:
            for node, reason in result.unjudged.items():
                nodes.setdefault(node, reason)
        return nodes

    @property
    def own_unproven(self) -> list[Result]:
        """The results of a user's own scenarios that were not run, met a known fault, or applied to no node."""
        own = [result for result in self.scenarios if result.own]
        applied = {(result.id, result.case, result.location) for result in own if result.applies}
        open_ended = (result for result in own if result.outcome in ("not-run", "known-fault") and not result.waivers)
        return [each for each in open_ended if each.applies or (each.id, each.case, each.location) not in applied]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        outcomes = {result.outcome for result in self.scenarios if result.applies and not result.waivers}
        if self.problems or outcomes & {"failed", "error"} or self.not_judged or self.own_unproven:
            return "fail"
        return "pass" if outcomes == {"passed"} else "partial"

    def exit_code(self, strict: bool) -> int:
        accepted = ("pass",) if strict else ("pass", "partial")
        return 0 if self.ran_anything and self.verdict in accepted else 1
