"""Waivers: the failures that a cluster's owner accepts, for a reason and until a date."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from support.engine.failures import StepFailure
from support.errors import BadInput
from support.kube.selectors import Labels, label_selector
from support.report.model import Report, Result, StepRecord, WaiverRecord
from support.userfile import Document, Section, content_of, only_document, suggestion


def _selector(text: str) -> str:
    label_selector(text)
    return text


def _day(text: Any) -> Any:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(text).strip()):
        raise ValueError("expected a date, such as 2030-12-31")
    return date.fromisoformat(text.strip())


class WaiverEntry(Section):
    """A waiver as its owner writes it."""

    model_config = ConfigDict(str_strip_whitespace=True)

    id: str = Field(min_length=1)
    case: str | None = Field(default=None, min_length=1)
    step: str | None = Field(default=None, min_length=1)
    nodes: Annotated[str, AfterValidator(_selector)] | None = None
    reason: str = Field(min_length=1)
    expires: Annotated[date, BeforeValidator(_day)]


@dataclass(frozen=True)
class Waiver:
    """One entry of the file of waivers. Without a case or a node selector it is for all, and without a step for one."""

    id: str
    case: str | None
    step: str | None
    nodes: str | None
    record: WaiverRecord

    def is_for(self, result: Result) -> bool:
        return self.id == result.id and self.case in (None, result.case)

    def names(self, step: StepRecord) -> bool:
        """Return whether the waiver names the step, with its keyword or without, and with its colon or without."""
        written = _words(self.step or "")
        return written == _words(step.text) or (written[1:] == _words(step.text) and written[0] in _keywords(step))

    def selects(self, labels: Labels) -> bool:
        return self.nodes in (None, "all") or label_selector(str(self.nodes))(labels)


def _words(text: str) -> list[str]:
    return text.strip().removesuffix(":").split()


def _keywords(step: StepRecord) -> set[str]:
    return {step.keyword, "Given", "When", "Then", "And", "But"}


def read_waivers(path: Path | None) -> list[Waiver]:
    """Return the waivers in a file, which holds a list of them. Raises BadInput with the line of any mistake."""
    if path is None:
        return []
    document = Document(path, only_document(path, content_of(path)))
    data: Any = document.data
    under = ("waivers",) if isinstance(data, dict) and list(data) == ["waivers"] else ()
    items = (data["waivers"] if under else data) or []
    if not isinstance(items, list):
        raise BadInput(f"{document.where(under)}: expected a list of waivers, each of which starts with `- id:`")
    waivers = []
    for number, item in enumerate(items):
        keys = (*under, number)
        entry = document.validated(WaiverEntry, item, keys)
        if blank := [name for name, value in item.items() if value is None]:  # It would widen the waiver.
            raise BadInput(
                f"{document.where((*keys, blank[0]))}: {blank[0]} is empty: give it a value, or leave it out"
            )
        record = WaiverRecord(reason=entry.reason, expires=entry.expires, location=document.where(keys))
        waivers.append(Waiver(entry.id.removeprefix("@"), entry.case, entry.step, entry.nodes, record))
    return waivers


def covering(
    result: Result,
    failures: Sequence[StepFailure],
    waivers: Sequence[Waiver],
    nodes: Mapping[str, Labels],
    now: datetime,
) -> list[WaiverRecord]:
    """Return the waivers that cover the failures, or none if any failure on any node has no waiver.

    `nodes` are those on which the scenario ran. On each, the waivers that name no step cover one step between them.
    """
    valid = [each for each in waivers if each.is_for(result) and not each.record.has_expired(now)]
    used: dict[str, WaiverRecord] = {}
    for node, labels in nodes.items():
        own = [each for each in valid if each.selects(labels)]
        spare = [each for each in own if each.step is None][:1]
        for step in dict.fromkeys(each.step for each in failures if node in each.offenders(nodes)):
            if step is None:
                return []
            waiver = next((each for each in own if each.step and each.names(result.steps[step])), None)
            if not (waiver or spare):
                return []
            record = (waiver or spare.pop()).record
            used[record.location] = record
    return list(used.values())


def idle_waivers(report: Report, waivers: Sequence[Waiver]) -> Iterator[str]:
    """Describe each waiver that has expired, or that has waived nothing in this run."""
    used = {each.location for result in report.scenarios for each in result.waivers}
    for waiver in (each for each in waivers if each.record.location not in used):
        name = f"{waiver.record.location}: the waiver of {waiver.id}{f' [{waiver.case}]' if waiver.case else ''}"
        if waiver.record.has_expired(report.started):
            yield f"{name} expired on {waiver.record.expires}"
        elif own := next(filter(waiver.is_for, report.scenarios), None):
            if waiver.step and not any(map(waiver.names, own.steps)):
                hint = suggestion(waiver.step, [step.text for step in own.steps])
                yield f"{name} is unused: the scenario has no such step{hint}"
            else:
                yield f"{name} is unused: it covers no failure of this run"
        else:
            others = {result.id for result in report.scenarios}
            hint = "" if waiver.id in others else suggestion(waiver.id, others)
            yield f"{name} is unused: no such scenario was selected{hint}"
