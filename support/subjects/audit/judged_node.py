"""What is left of a reading once checks have judged it. It is small, so that a run can keep that of a whole fleet."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from support.checks.base import Cause, Check, Gap, Note, Observation
from support.checks.gaps import examined_by, observations_of
from support.cpu.allocation import NodeSnapshot
from support.findings import Observed
from support.node.parts import Part
from support.node.reading import Reading
from support.subjects.audit.confirmation import Key, age_of, key_of, keys_of
from support.subjects.audit.explanation import explained

Earlier = Callable[[], Reading | None]  # Returns the reading before, which takes time to load.


@dataclass
class CheckResult:
    """What one check has made of one node."""

    examined: list[str]
    causes: list[Cause] = field(default_factory=list)  # Those that count.
    brief: list[str] = field(default_factory=list)  # What was seen too briefly to count.
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    measured: list[Observed] = field(default_factory=list)


@dataclass(frozen=True, eq=False, kw_only=True)
class JudgedNode(NodeSnapshot):
    """A node with only its pinned containers, and the results of some checks."""

    has_victims: bool
    results: dict[str, CheckResult]  # By what each check expects.

    @classmethod
    def of(cls, reading: Reading, results: Mapping[Check[Any], CheckResult]) -> "JudgedNode":
        snapshot = vars(replace(reading.as_snapshot(), containers=tuple(it for it in reading.containers if it.pinned)))
        by_text = {check.expected: result for check, result in results.items()}
        return cls(**snapshot, has_victims=bool(reading.victims), results=by_text)


def result_of(
    check: Check[Any], node: Reading, observed: Iterable[Observation], confirmed: Container[Key]
) -> CheckResult:
    result, counting = CheckResult(examined_by(check, node)), []
    for each in observed:
        if isinstance(each, Note):
            result.notes.append(each.text)
        elif isinstance(each, Gap):
            result.gaps.append(each.text)
        elif key_of(each) in confirmed:
            counting.append(each)
        else:
            result.brief.append(each.text)
    result.measured = [] if result.gaps else list(check.measures(node))
    result.causes = [replace(each, explains=None) for each in explained(node, check, counting)]
    return result


def stored_result_of(check: Check[Any], node: Reading, before: Earlier) -> CheckResult:
    """Judge a node of a bundle. It cannot be read again, so what only a later reading would decide is a gap."""
    observed = observations_of(check, node)
    result = result_of(check, node, observed, lasting(check, node, observed, before))
    result.gaps += (f"this had only just begun, so capture the node again: {text}" for text in result.brief)
    return replace(result, brief=[])


def lasting(check: Check[Any], node: Reading, observed: list[Observation], before: Earlier) -> set[Key]:
    """Return the findings that have settled, and that the reading before has too, if there is one."""
    keys = {key_of(each) for each in observed if isinstance(each, Cause) and has_settled(each, node)}
    if keys and (earlier := before()):
        keys &= keys_of(observations_of(check, earlier.about(node.chosen)))
    return keys


def has_settled(found: Cause, node: Reading) -> bool:
    """Return whether the kubelet has had its time to mend it. Without the threads' start times it is taken to have."""
    return Part.THREADS in node.files.lacks or age_of(found, node) >= node.settling_seconds
