"""A step that failed in a trial, and what makes two such failures the same."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from nodespec.explorer.phrases import Line
from nodespec.explorer.trial import Trial
from support.report.model import FindingRecord

REJECTION = re.compile(r"is Failed; (\w+):? ?([^;]*)")
# These traits only set the scene: they decide how much is free, or who is there to be looked at.
INCIDENTAL = re.compile("pinned container|shared container|reservation: .*")
KUBELET_DOWN = frozenset({"kubelet-hangs", "kubelet-exits"})


@dataclass(frozen=True)
class Symptom:
    """How a step failed, apart from names and numbers."""

    step: str
    kinds: frozenset[str]
    reason: str  # The kubelet's, if it rejected a pod.
    message: str  # The words that came with the reason.

    @classmethod
    def of(cls, line: str, findings: Iterable[FindingRecord]) -> "Symptom":
        findings = list(findings)
        step = re.sub(r'the container "\w+"', "a container", line.splitlines()[0].partition(" ")[2])
        step = re.sub("every CPU that is .*", "the shared pool", step)  # Whichever CPUs the settings put in it.
        reason, message = min((it for each in findings for it in REJECTION.findall(each.text)), default=("", ""))
        words = " ".join(word for word in message.split() if not re.search(r"[\d/]", word))
        return cls(step, frozenset(each.kind for each in findings), reason, words)

    @property
    def name(self) -> str:
        return self.reason or ", ".join(sorted(self.kinds)) or "failure"


@dataclass(frozen=True)
class Failure:
    """A step that failed in a trial."""

    trial: Trial  # Up to the operation after which it failed.
    lines: tuple[Line, ...]  # A scenario that ends in the step.
    symptom: Symptom
    running: bool

    @property
    def traits(self) -> frozenset[str]:
        return frozenset(each for each in self.trial.traits if not INCIDENTAL.fullmatch(each))

    @property
    def title(self) -> str:
        traits = f", with {', '.join(sorted(self.traits))}" if self.traits else ""
        return f'"{self.symptom.step}" fails ({self.symptom.name}){traits}'
