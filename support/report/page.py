"""Renders report.html, a single file that needs no network."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from support.cpu import picture
from support.report import grouping, outline, text, view_tables
from support.report.model import Report

_TEMPLATES = Path(__file__).parent / "templates"


def html_pieces(report: Report) -> Iterator[str]:
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    chapters = outline.chapters(report)
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(text=text, picture=picture, outline=outline, view_tables=view_tables)
    page = environment.get_template("report.html").generate(
        report=report,
        chapters=chapters,
        views=outline.shown_views(report),
        rows=[row for chapter in chapters for row in chapter.rows],
        counts=Counter(result.outcome for result in report.scenarios),
        tags=sorted({tag for result in report.scenarios for tag in result.tags if tag != result.id}),
        subjects=grouping.by_subject(report),
        node_groups=grouping.node_groups(report),
        timings=Counter(report.timings).most_common(),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return map(text.printable, page)
