from xml.etree.ElementTree import Element, fromstring

import pytest

from support.report.files import load
from support.report.model import Report
from tests.report.builders import SAMPLE, fleet, render_junit, report, result, saying_everywhere


def parsed(given: Report) -> Element:
    return fromstring(render_junit(given))


def test_each_outcome_is_counted_as_ci_servers_expect() -> None:
    root = parsed(load(SAMPLE))
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["6", "1", "1", "2"]
    assert [suite.get("name") for suite in root] == ["Whole physical cores", "Node labels"]


def test_reasons_are_kept() -> None:
    sample = load(SAMPLE)
    root = parsed(sample)
    known_fault, not_run = (element.attrib["message"] for element in root.iter("skipped"))
    assert root.findtext(".//failure") == sample.scenarios[1].reason
    assert known_fault.startswith("Known fault: Expected")
    assert not_run == sample.scenarios[3].reason


def test_a_known_fault_is_called_that_once() -> None:
    sample = load(SAMPLE)
    next(each for each in sample.scenarios if each.outcome == "known-fault").reason = "Known fault: no spread"
    assert next(parsed(sample).iter("skipped")).attrib["message"] == "Known fault: no spread"


def test_the_node_is_in_a_name_only_in_a_fleet_run() -> None:
    def names(given: Report) -> list[str | None]:
        return [case.get("name") for case in parsed(given).iter("testcase")]

    assert names(fleet("passed")) == ["CPU-01 Pinning"]
    assert names(fleet("passed", "passed")) == ["CPU-01 Pinning on worker-1", "CPU-01 Pinning on worker-2"]


def test_characters_that_xml_forbids_are_spelled_out() -> None:
    root = parsed(saying_everywhere("<&]]>é\x00\x1b\uffff"))
    assert root.findtext(".//failure") == r"<&]]>é\x00\x1b\uffff"


@pytest.mark.parametrize("bad", [report(), report(result("not-run")), report(result(), problems=["Interrupted."])])
def test_a_run_that_fails_outside_its_scenarios_is_not_green(bad: Report) -> None:
    assert parsed(bad).get("errors") == "1"
