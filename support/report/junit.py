"""Renders junit.xml: a test suite for each feature, and a test case for each result."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from support.report.grouping import by_feature, identity
from support.report.model import Report, Result
from support.report.text import (
    NO_REASON,
    examined,
    explanation,
    gist,
    printable,
    shortfalls,
    title,
    waived_because,
    who,
)
from support.report.values import series_of

_ELEMENTS = {"failed": "failure", "error": "error", "not-run": "skipped", "known-fault": "skipped"}
_RUN = "The run"
_MOST_VALUES = 6


@dataclass(frozen=True)
class _Suite:
    name: str
    counts: Counter[str | None]  # By the element that says how a case ended. None is a pass.
    seconds: float
    cases: Iterable[Element]


def junit_pieces(report: Report) -> Iterator[str]:
    """Yield the document a test case at a time."""
    suites = [_feature_suite(results) for results in by_feature(report)]
    if cases := _run_cases(report):
        suites.append(_Suite(_RUN, Counter({"error": len(cases)}), 0, cases))
    counts = sum((suite.counts for suite in suites), Counter[str | None]())
    yield "<?xml version='1.0' encoding='utf-8'?>\n"
    yield _opening("testsuites", _Suite("nodespec", counts, sum(suite.seconds for suite in suites), ()))
    properties = Element("properties")
    operator = {"run by": who(report.provenance.operator)} if report.provenance else {}
    for key, value in {"run": report.run, "context": report.context, **operator, **report.versions}.items():
        SubElement(properties, "property", name=printable(key), value=printable(value))
    for suite in suites:
        yield _opening("testsuite", suite, timestamp=report.started.isoformat(timespec="seconds"))
        yield tostring(properties, "unicode")
        yield from (tostring(case, "unicode") for case in suite.cases)
        yield "</testsuite>"
    yield "</testsuites>"


def _opening(tag: str, suite: _Suite, **more: str) -> str:
    counts = suite.counts
    figures = {"tests": counts.total(), "failures": counts["failure"], "errors": counts["error"]}
    values = {"name": suite.name, **figures, "skipped": counts["skipped"], "time": _time(suite.seconds), **more}
    element = Element(tag, {name: str(value) for name, value in values.items()})
    return tostring(element, "unicode", short_empty_elements=False).removesuffix(f"</{tag}>")


def _feature_name(result: Result) -> str:
    return printable(result.feature.name or "nodespec")


def _ending(result: Result) -> str | None:
    return "skipped" if result.waivers else _ELEMENTS.get(result.outcome)


def _feature_suite(results: list[Result]) -> _Suite:
    """Return a suite with a test case for each result.

    CI servers track a case by its name, so the name includes the node only where that is needed to tell cases apart.
    """
    repeats = Counter(map(identity, results))
    cases = (_scenario_case(result, name_node=repeats[identity(result)] > 1) for result in results)
    seconds = sum(result.seconds for result in results)
    return _Suite(_feature_name(results[0]), Counter(map(_ending, results)), seconds, cases)


def _scenario_case(result: Result, name_node: bool) -> Element:
    name = f"{title(result)} on {result.node}" if name_node and result.node else title(result)
    case = _case(printable(name), _feature_name(result), result.seconds)
    if ending := _ending(result):
        reason = printable(result.reason or NO_REASON)
        prefix = "Known fault: " if result.outcome == "known-fault" else ""
        message = printable(waived_because(result)) or prefix + gist(reason).removeprefix(prefix)
        SubElement(case, ending, message=message, type="waived" if result.waivers else result.outcome).text = reason
    SubElement(case, "system-out").text = printable(_transcript(result))
    return case


def _transcript(result: Result) -> str:
    place = f"{result.location} on {result.node}" if result.node else result.location
    steps = [f"{step.keyword} {step.text} ... {step.status}" for step in result.steps]
    left_out = [f"Left out: {each}" for each in result.left_out]
    observed = [f"Observed {series.line(_MOST_VALUES)}" for series in series_of([result])]
    return "\n".join([place, *steps, *observed, *result.notes, *map(examined, result.examined), *left_out])


def _run_cases(report: Report) -> list[Element]:
    """Return an error case for each failure outside the scenarios, so that such a run does not look green in CI."""
    errors = {f"Problem {number}": text for number, text in enumerate(report.problems, start=1)}
    errors |= {f"Not shown {number}": text for number, text in enumerate(shortfalls(report), start=1)}
    if not report.ran_anything:
        errors["At least one scenario runs"] = explanation(report)
    return [_error_case(name, printable(text)) for name, text in errors.items()]


def _error_case(name: str, text: str) -> Element:
    case = _case(name, _RUN, 0)
    SubElement(case, "error", message=gist(text), type="error").text = text
    return case


def _case(name: str, feature: str, seconds: float) -> Element:
    return Element("testcase", name=name, classname=feature, time=_time(seconds))


def _time(seconds: float) -> str:
    return str(round(float(seconds), 3))
