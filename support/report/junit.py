"""Renders junit.xml: a test suite for each feature, and a test case for each result."""

from collections import Counter
from io import BytesIO

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from support.report.grouping import by_feature, identity
from support.report.model import Report, Result
from support.report.text import NO_REASON, examined, explanation, gist, printable, title, waived_because

_ELEMENTS = {"failed": Failure, "error": Error, "not-run": Skipped, "known-fault": Skipped}
_RUN = "The run"


def render_junit(report: Report) -> str:
    suites = [_suite(report, _feature_name(group[0]), _scenario_cases(group)) for group in by_feature(report)]
    if cases := _run_cases(report):
        suites.append(_suite(report, _RUN, cases))
    document = JUnitXml("nodespec")
    for suite in suites:
        document.append(suite)  # type: ignore[no-untyped-call]
    document.update_statistics()  # type: ignore[no-untyped-call]
    buffer = BytesIO()
    document.write(buffer)
    return buffer.getvalue().decode()


def _feature_name(result: Result) -> str:
    return printable(result.feature.name or "nodespec")


def _suite(report: Report, name: str, cases: list[TestCase]) -> TestSuite:
    suite = TestSuite(name)
    suite.timestamp = report.started.isoformat(timespec="seconds")
    for key, value in {"run": report.run, "context": report.context, **report.versions}.items():
        suite.add_property(printable(key), printable(value))
    suite.add_testcases(cases)
    return suite


def _scenario_cases(results: list[Result]) -> list[TestCase]:
    """Return a test case for each result.

    CI servers track a case by its name, so the name includes the node only where that is needed to tell cases apart.
    """
    repeats = Counter(map(identity, results))
    return [_scenario_case(result, name_node=repeats[identity(result)] > 1) for result in results]


def _scenario_case(result: Result, name_node: bool) -> TestCase:
    name = f"{title(result)} on {result.node}" if name_node and result.node else title(result)
    case = TestCase(printable(name), _feature_name(result), round(result.seconds, 3))
    if result.waivers:
        waived = Skipped(printable(waived_because(result)), "waived")
        waived.text = printable(result.reason or NO_REASON)
        case.result = [waived]
    elif result.outcome != "passed":
        reason = printable(result.reason or NO_REASON)
        prefix = "Known fault: " if result.outcome == "known-fault" else ""
        element = _ELEMENTS[result.outcome](prefix + gist(reason).removeprefix(prefix), result.outcome)
        element.text = reason
        case.result = [element]
    case.system_out = printable(_transcript(result))
    return case


def _transcript(result: Result) -> str:
    place = f"{result.location} on {result.node}" if result.node else result.location
    steps = [f"{step.keyword} {step.text} ... {step.status}" for step in result.steps]
    left_out = [f"Left out: {each}" for each in result.left_out]
    return "\n".join([place, *steps, *result.notes, *map(examined, result.examined), *left_out])


def _run_cases(report: Report) -> list[TestCase]:
    """Return an error case for each failure outside the scenarios, so that such a run does not look green in CI."""
    errors = {f"Problem {number}": text for number, text in enumerate(report.problems, start=1)}
    if not report.ran_anything:
        errors["At least one scenario runs"] = explanation(report)
    return [_error_case(name, printable(text)) for name, text in errors.items()]


def _error_case(name: str, text: str) -> TestCase:
    element = Error(gist(text), "error")
    element.text = text
    case = TestCase(name, _RUN, 0)
    case.result = [element]
    return case
