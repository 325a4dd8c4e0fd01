"""Reads a .feature file, and refuses what behave's parser would misread."""

import os
from pathlib import Path
from typing import Any

from behave import i18n
from behave.model import Tag
from behave.parser import Parser, ParserError, State

from support.errors import BadInput
from support.report.text import printable

FEATURES = Path(__file__).resolve().parents[2] / "features"  # Those that come with the suite.
CASE_TAG = "case."


def read_feature(filename: str, language: str | None = None) -> Any:
    """Parse the file and return behave's Feature."""
    require_language(language, "--lang")
    shown = os.path.relpath(filename)
    parser = _StrictParser(language)
    try:
        feature = parser.parse(text_of(shown), filename)
    except ParserError as error:
        raise BadInput(f"{shown}:{error.line}: {_cause(error)}") from None
    except KeyError:  # From a `# language:` line.
        raise BadInput(f"{shown}:{parser.line}: {_no_language(parser.language)}") from None
    if parser.state == State.MULTILINE_TEXT:
        mark = parser.multiline_terminator
        raise BadInput(f"{shown}:{parser.multiline_start}: the text that starts here has no closing {mark}")
    if feature is None or not feature.walk_scenarios(with_outlines=True):
        raise BadInput(f"{shown}: the file has no {'scenario' if feature else 'feature'}. Fill it in, or delete it")
    _tag_cases(feature)
    _spell_out_headings(feature)
    return feature


def _tag_cases(feature: Any) -> None:
    """Tag each row of an outline with its `case` column, so that `--tags` selects a case however it is written."""
    for scenario in feature.walk_scenarios():
        if (row := getattr(scenario, "_row", None)) and row.get("case"):
            scenario.tags.append(Tag(CASE_TAG + Tag.make_name(row["case"]), scenario.line))


def _spell_out_headings(feature: Any) -> None:
    """Spell out control characters in titles and descriptions, which behave prints as they are."""
    for each in (feature, *feature.walk_scenarios(with_outlines=True, with_rules=True)):
        each.name, each.description = printable(each.name), list(map(printable, each.description))


def text_of(filename: str) -> str:
    try:
        return Path(filename).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"cannot read {filename}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{filename}:{line}: not text in UTF-8") from None


def require_language(language: str | None, flag: str) -> None:
    if language and language not in i18n.languages:
        raise BadInput(f"{flag}: {_no_language(language)}")


def _no_language(language: str) -> str:
    return f"Gherkin has no language {language!r}. See `behave --lang-list`"


def _cause(error: ParserError) -> str:
    if isinstance(error, _BadTable):
        return str(error.args[0])
    message, _, reason = error.args[0].partition("\nREASON: ")
    if error.line_text and message.startswith("\nParser failure"):
        return f"not valid Gherkin: {error.line_text!r}. {reason or 'Expected a step, a table or a heading.'}"
    return f"not valid Gherkin: {' '.join(message.split()).removesuffix(f' at line {error.line}')}"


class _BadTable(ParserError):  # type: ignore[misc]
    pass


class _StrictParser(Parser):  # type: ignore[misc]
    """A parser that rejects a table row with no closing bar, and a repeated column in Examples.

    behave would cut the last character off such a row, and read only one of the two columns.
    """

    def action_table(self, line: str) -> Any:
        row = line.strip()
        if row.startswith("|") and not row.endswith("|"):
            raise _BadTable("a row of a table must end with |", self.line, use_annotated_message=False)
        understood = super().action_table(line)
        names = self.table.headings if self.table is not None and self.examples else []
        if twice := next((name for name in names if name and names.count(name) > 1), None):
            raise _BadTable(f"the column {twice!r} is given twice", self.line, use_annotated_message=False)
        return understood
