"""Observed values, from a matcher to each form of the report."""

import math
from dataclasses import replace
from pathlib import Path

import pytest
from hamcrest import assert_that

from support.engine.kept_values import MOST_FOR_A_NODE
from support.engine.needs import EachGivenNode
from support.engine.scenario import Step
from support.findings import Measurement, Observed
from support.matchers.base import Expectation
from support.report import files
from support.report.compare import compare, print_comparison
from support.report.histogram import MOST_BUCKETS, Axis, coarsened
from support.report.model import Operator, Provenance
from support.report.odd_values import odd_values
from support.report.spool import Spool
from support.report.terminal import print_verdict
from tests.pools.test_verdicts import NODES, failing_on, report_of
from tests.report.builders import SAMPLE, latency, observing, render_html, render_junit


def seeing(*values):
    matcher = Expectation("anything", lambda _: [], observed=lambda _: values)
    return Step("Then", "it is seen", lambda world: assert_that(None, matcher), [EachGivenNode()])


def firmware(version):
    return Observed("firmware", version, "at least 4", steady=True)


def test_each_node_keeps_its_value_and_a_matcher_without_one_gives_its_counts():
    observed = report_of(seeing(firmware("4.4")), failing_on("b")).scenarios[0].observed
    assert [(each.node, each.value, each.wrong) for each in observed] == [
        *((node, "4.4", False) for node in "abc"),
        ("a", "1 examined, 0 findings", False),
        ("b", "1 examined, 1 finding", True),
        ("c", "1 examined, 0 findings", False),
    ]


def test_a_complaint_marks_a_matchers_only_value():
    (value,) = (
        Expectation("exit code 0", lambda _: ["it is 1"], observed=lambda _: [Observed("code", "1")])
        .judge(None)
        .observed
    )
    assert value.wrong


def test_a_mismatch_that_no_step_asserts_is_no_value():
    probe = Expectation("an evicted pod", lambda _: ["it runs"], observed=lambda _: [latency(99)])
    assert report_of(Step("Then", "it asks", lambda world: probe.matches(None))).scenarios[0].observed == []


def test_a_result_has_room_for_so_many_values_and_keeps_the_wrong_one():
    many = [Observed(f"file {number}", "x" * 5000) for number in range(MOST_FOR_A_NODE + 9)]
    result = report_of(seeing(*many, replace(latency(41), wrong=False)), nodes=NODES[:1]).scenarios[0]
    assert (len(result.observed), result.observed[-1].wrong) == (MOST_FOR_A_NODE, True)
    assert len(result.observed[0].value) == 1001 and "no room for 10 further values" in result.notes[0]


def test_a_number_that_json_lacks_stays_text(tmp_path):
    files.save(report_of(seeing(latency(math.inf)), nodes=NODES[:1]), tmp_path)
    (kept,) = files.load(tmp_path).scenarios[0].observed
    assert (kept.value, kept.measurement, kept.wrong) == ("inf µs", None, True)


def test_merged_buckets_keep_the_total_the_maximum_and_the_count_past_the_limit():
    buckets = coarsened(Measurement(9999, most=5003, histogram=tuple((each, 2) for each in range(10_000)))).histogram
    assert len(buckets) <= MOST_BUCKETS + 3 and buckets[-1][0] == 9999
    assert [sum(count for value, count in buckets if value > least) for least in (-1, 5003)] == [20_000, 2 * 4996]


@pytest.mark.parametrize("values", [(0,), (0.002, 0.03), (-80, 900), (-5,), (3, 10**9)])
def test_any_range_is_drawn_within_its_axis(values):
    measured = Measurement(values[-1], histogram=tuple((each, 1) for each in values))
    axis = Axis.of(measured)
    assert 2 <= len(axis.ticks()) <= 8
    assert all(0 <= round(axis.place(each), 6) <= 1 for each in (*values, *axis.ticks()))
    assert render_html(observing(Observed("x", "y", measurement=measured))).count('class="bucket') == len(values)


@pytest.mark.parametrize(
    ("values", "odd"),
    [
        (map(latency, (12, 13, 19, 14, 13)), ["Max is 19 µs here; the median is 13 µs on 5 nodes of this kind"]),
        (map(latency, (4, 8, 12, 16, 20)), []),
        (map(latency, (1, 1, 2)), []),
        (map(latency, (5, 19)), []),
        (map(latency, (5, 5, 41)), []),  # It has failed.
        (map(firmware, ("4.4", "4.5", "4.4")), ["firmware is 4.5 here; 4.4 on 2 of 3 nodes of this kind"]),
        (map(firmware, ("4.4", "4.5", "4.6")), []),
        ([Observed("cpuset", each) for each in ("2-3", "2-3", "4-5")], []),
    ],
)
def test_a_value_that_passes_can_be_odd(values, odd):
    assert list(map(str, odd_values(observing(*values)))) == odd


def test_nodes_of_another_kind_are_not_compared():
    run = observing(*map(latency, (5, 5, 5, 19)))
    run.nodes[3].hardware = {"CPUs": "2"}
    assert list(odd_values(run)) == []


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (latency(8), latency(18), "CPU-01 Max: 8 µs -> 18 µs, wanted: at most 20  (worker-1)"),
        (latency(14), latency(15), None),
        (latency(14), latency(14, most=50), "CPU-01 Max, as wanted: at most 20 -> at most 50"),
        (firmware("4.4"), firmware("4.5"), "CPU-01 firmware: 4.4 -> 4.5, wanted: at least 4  (worker-1)"),
        (Observed("cpuset", "2-3"), Observed("cpuset", "4-5"), None),
    ],
)
def test_compare_tells_of_a_value_that_has_moved_and_still_passes(capsys, old, new, line):
    print_comparison(comparison := compare(observing(old), observing(new)))
    said = capsys.readouterr().out
    assert f"Values that have changed\n  {line}\n" in said if line else "Values" not in said
    assert not comparison.regressed


def test_compare_follows_a_value_to_the_node_that_replaced_its_own_and_names_changed_inputs(capsys):
    old, new = observing(latency(8)), observing(latency(18))
    new.scenarios[0].node = "worker-9"
    old.provenance = Provenance(operator=Operator(), files={"du.yaml": "a" * 64}, defaults={"as_is": "no"})
    new.provenance = Provenance(operator=Operator(), files={"du.yaml": "b" * 64}, settings={"as_is": "yes"})
    print_comparison(compare(old, new))
    said = capsys.readouterr().out
    assert all(
        each in said for each in ("20  (worker-1 -> worker-9)", "as_is: no -> yes", "du.yaml: aaaaaaaaaaaa -> b")
    )


def test_a_stored_report_without_values_compares_with_one_that_has_them(tmp_path, capsys):
    new = files.load(SAMPLE)
    new.provenance, new.scenarios[0].observed = Provenance(operator=Operator()), [latency(14)]
    files.save(new, tmp_path)
    for sides in ((SAMPLE, tmp_path), (tmp_path, SAMPLE)):
        print_comparison(compare(*(files.load(each, Spool()) for each in sides)))
        assert capsys.readouterr().out.endswith("No regressions.\n")


def test_the_terminal_junit_and_the_page_stay_short_for_a_fleet(capsys):
    run = observing(*(latency(number / 2) for number in range(6, 41)))
    print_verdict(run, Path("reports"), [])
    spread = "from 3 µs to 20 µs on 35 nodes, median 11.5 µs"
    assert f"Measured\n  CPU-01 Max (wanted: at most 20): 20.0 µs on worker-35; {spread}\n" in capsys.readouterr().out
    assert "Observed Max (wanted: at most 20): 3.0 µs on worker-1" in render_junit(run)
    page = render_html(run)
    assert spread in page and page.count("<svg") == page.count('class="value"') == 6
