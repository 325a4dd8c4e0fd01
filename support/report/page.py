"""Renders report.html, a single file that needs no network."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from support.cpu import picture
from support.report import grouping, outline, text, values, view_tables
from support.report.histogram import charts
from support.report.model import Report
from support.report.odd_values import odd_values
from support.report.sheet import sheet_of

_TEMPLATES = Path(__file__).parent / "templates"


@cache
def _environment() -> Environment:
    """It keeps the compiled templates."""
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        text=text, picture=picture, outline=outline, view_tables=view_tables, values=values, charts=charts
    )
    return environment


def html_pieces(report: Report) -> Iterator[str]:
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    chapters = outline.chapters(report)
    rows = [row for chapter in chapters for row in chapter.rows]
    page = (
        _environment()
        .get_template("report.html")
        .generate(
            report=report,
            chapters=chapters,
            views=outline.shown_views(report),
            rows=rows,
            anchors=outline.worst_anchors(rows),
            sheet=sheet_of(report),
            odd_values=list(odd_values(report)),
            footer=re.sub(
                r"[^A-Za-z0-9 .-]", "", f"nodespec run {report.run[:60]} - {text.headline(report)}"
            ),  # For CSS.
            counts=Counter(result.outcome for result in report.scenarios),
            tags=sorted({tag for result in report.scenarios for tag in result.tags if tag != result.id}),
            subjects=grouping.by_subject(report),
            node_groups=grouping.node_groups(report),
            timings=Counter(report.timings).most_common(),
            script=script,
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    return map(text.printable, page)
