"""Known faults: documented upstream bugs, and how to tell them from other failures."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict

from support.kube.kinds import Object, labels_of
from support.kube.nodes import versions_of
from support.kube.versions import parse_version
from support.report.model import FindingRecord, Result

OWN_BUILD = "nodespec.test/own-build"
# Matches a release, or a vendor's build of one. Does not match -alpha, -rc, -dirty, or N commits past a tag.
RELEASED = re.compile(
    r"v?(?!0\.0\.|.*dirty|.*-\d+-g[0-9a-f]{7})\d+\.\d+\.\d+"
    r"(-(?!alpha|beta|rc|dev|pre)[a-z]+\d*[-.]\w[\w.-]*|-minimal|-full)?(\+[\w.-]+)?"
)


class KnownFault(BaseModel):
    """One entry of a known_faults.yaml. docs/known-faults.md explains the fields."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    behaviour: str
    cases: list[str] | None = None
    subject: str  # The program that has the bug, as the report's versions name it.
    since: str = "0.0.0"
    fixed: str | None = None
    expected: bool = False
    condition: str | None = None
    summary: str
    step: str
    message: str = ""
    findings: dict[str, str] = {}  # kind -> a pattern for its text
    traits: list[str] | None = None  # What a generated scenario needs to show the bug.
    link: str

    def concerns(self, result: Result, versions: Mapping[str, str]) -> bool:
        """Return whether the fault is listed for this scenario and case, and for the release that was tested."""
        return self.behaviour == result.id and result.case in (self.cases or [result.case]) and self.affects(versions)

    def affects(self, versions: Mapping[str, str]) -> bool:
        version = versions.get(self.subject, "")
        return (
            bool(RELEASED.fullmatch(version))
            and parse_version(self.since) <= parse_version(version)
            and not (self.fixed and parse_version(self.fixed) <= parse_version(version))
        )

    def explained(self, result: Result) -> list[FindingRecord]:
        """Return the findings of a failure that this fault accounts for."""
        steps = [step.text for step in result.steps if step.status == "failed"]
        if not any(re.search(self.step, step) for step in steps) or not re.search(self.message, result.reason or ""):
            return []
        return list(filter(self.accounts_for, result.findings))

    def accounts_for(self, finding: FindingRecord) -> bool:
        return finding.kind in self.findings and bool(re.search(self.findings[finding.kind], finding.text))

    def __str__(self) -> str:
        fix = f"; fixed in {self.subject} {self.fixed}" if self.fixed else ""
        return f"{self.summary} ({self.link}{fix})"


def known_faults_beside(module_file: str) -> list[KnownFault]:
    """Read the known_faults.yaml in a module's folder."""
    text = Path(module_file).with_name("known_faults.yaml").read_text(encoding="utf-8")
    return [KnownFault.model_validate(entry) for entry in yaml.load(text, yaml.CSafeLoader)]


def kubelet_release(node: Object) -> dict[str, str]:
    """Return `{"kubelet": version}`, or {} if the node is labelled as running a custom build of any version."""
    return {} if labels_of(node).get(OWN_BUILD) == "true" else {"kubelet": versions_of(node)["kubelet"]}


def judge(result: Result, versions: Mapping[str, str], *, known: Iterable[KnownFault]) -> None:
    """Update the result's outcome, reason and notes according to the known faults that apply to it.

    `versions` are those of the subjects that the scenario ran against.
    """
    faults = [each for each in known if each.concerns(result, versions)]
    if result.outcome == "failed":
        _judge_failure(result, [fault for fault in faults if fault.explained(result)])
    elif result.outcome == "passed":
        for fault in (each for each in faults if each.expected):
            unless = f" It shows only when {fault.condition}." if fault.condition else ""
            result.notes.append(
                f"Passed on {fault.subject} {versions[fault.subject]}, which is listed as having a known fault: "
                f"{fault}.{unless} If this version is rid of it, its entry in known_faults.yaml can go."
            )


def _judge_failure(result: Result, faults: list[KnownFault]) -> None:
    expected = [fault for fault in faults if fault.expected]
    excused = [finding for fault in expected for finding in fault.explained(result)]
    if excused and all(finding in excused for finding in result.findings):
        result.outcome = "known-fault"
        result.reason = "".join(f"Known fault: {fault}\n\n" for fault in expected) + (result.reason or "")
        result.left_out += [
            f"{step.keyword} {step.text}: it comes after the known fault"
            for step in result.steps
            if step.status == "skipped"
        ]
        return
    for fault in faults:
        caveat = ". This explains only part of the failure." if fault.expected else ""
        result.reason = f"{result.reason}\n\nHint: {fault}{caveat}"
