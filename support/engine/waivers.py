"""Waivers: the failures that a cluster's owner accepts, for a reason and until a date."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from support.errors import BadInput
from support.label_selector import Labels, label_selector
from support.report.model import Report, Result, WaiverRecord
from support.userfile import Document, Section, content_of, only_document, suggestion


def _selector(text: str) -> str:
    label_selector(text)
    return text


def _day(text: Any) -> Any:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(text).strip()):
        raise ValueError("expected a date, such as 2030-12-31")
    return date.fromisoformat(text.strip())


class _Entry(Section):
    model_config = ConfigDict(str_strip_whitespace=True)

    id: str = Field(min_length=1)
    case: str | None = Field(default=None, min_length=1)
    nodes: Annotated[str, AfterValidator(_selector)] | None = None
    reason: str = Field(min_length=1)
    expires: Annotated[date, BeforeValidator(_day)]


@dataclass(frozen=True)
class Waiver:
    """One entry of the file of waivers. Without a case or a node selector it is for all."""

    id: str
    case: str | None
    nodes: str | None
    record: WaiverRecord

    def is_for(self, result: Result) -> bool:
        return self.id == result.id and self.case in (None, result.case)

    def has_expired(self, now: datetime) -> bool:
        return now.astimezone(UTC).date() > self.record.expires

    def selects(self, labels: Labels) -> bool:
        return self.nodes in (None, "all") or label_selector(str(self.nodes))(labels)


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
        entry = document.validated(_Entry, item, keys)
        if blank := [name for name, value in item.items() if value is None]:  # It would widen the waiver.
            raise BadInput(
                f"{document.where((*keys, blank[0]))}: {blank[0]} is empty: give it a value, or leave it out"
            )
        record = WaiverRecord(reason=entry.reason, expires=entry.expires, location=document.where(keys))
        waivers.append(Waiver(entry.id.removeprefix("@"), entry.case, entry.nodes, record))
    return waivers


def waive(result: Result, waivers: Sequence[Waiver], nodes: Mapping[str, Labels], now: datetime) -> None:
    """Mark a failure or a known fault as waived, if waivers cover it. `nodes` are those on which the scenario ran.

    A failure ends a scenario on all of its nodes. If that left steps undone, each node needs a waiver.
    """
    if result.outcome not in ("failed", "known-fault"):
        return
    valid = [each for each in waivers if each.is_for(result) and not each.has_expired(now)]
    undone = [f"{step.keyword} {step.text}" for step in result.steps if step.status == "skipped"]
    offenders = set(result.failed_on) or {each.node or "" for each in result.findings}
    if not offenders or not offenders <= nodes.keys():
        offenders = set(nodes)
    covering = {name: next((each for each in valid if each.selects(labels)), None) for name, labels in nodes.items()}
    used = [covering[name] for name in nodes if name in offenders]
    if not all(used):
        return
    if undone and not all(covering.values()):
        result.notes.append(
            "A waiver covers the failure, but later steps did not run on the other nodes. Use --each-node."
        )
        return
    result.waivers = list({each.record.location: each.record for each in used if each}.values())
    if result.outcome == "failed":
        result.left_out += [f"{step}: it comes after the waived failure" for step in undone]


def idle_waivers(report: Report, waivers: Sequence[Waiver]) -> Iterator[str]:
    """Describe each waiver that has expired, or that has waived nothing in this run."""
    used = {each.location for result in report.scenarios for each in result.waivers}
    for waiver in (each for each in waivers if each.record.location not in used):
        name = f"{waiver.record.location}: the waiver of {waiver.id}{f' [{waiver.case}]' if waiver.case else ''}"
        if waiver.has_expired(report.started):
            yield f"{name} expired on {waiver.record.expires}"
        elif any(map(waiver.is_for, report.scenarios)):
            yield f"{name} is unused: it covers no failure of this run"
        else:
            others = {result.id for result in report.scenarios}
            hint = "" if waiver.id in others else suggestion(waiver.id, others)
            yield f"{name} is unused: no such scenario was selected{hint}"
