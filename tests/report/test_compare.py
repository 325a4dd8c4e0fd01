from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.report.compare import compare, print_comparison
from support.report.differences import Difference
from support.report.model import Outcome, Report, StepRecord, WaiverRecord
from tests.report.builders import fleet, node, report, result

OUTCOMES = get_args(Outcome)


def on(*placed: tuple[str | None, Outcome]) -> Report:
    return report(*(result(outcome, node=name) for name, outcome in placed))


@pytest.mark.parametrize("old", OUTCOMES)
@pytest.mark.parametrize("new", OUTCOMES)
@pytest.mark.parametrize("moved", [False, True])
def test_a_lost_pass_and_a_new_failure_are_regressions(old: Outcome, new: Outcome, moved: bool) -> None:
    after = result(new, node="worker-2") if moved else result(new)
    comparison = compare(report(result(old)), report(after))
    assert len(comparison.pairs) == 1
    assert comparison.regressed == (old != new and (old == "passed" or new == "failed"))


@pytest.mark.parametrize(
    ("old", "new", "regressions"),
    [
        pytest.param(on(("a", "passed")), on(), 1, id="missing"),
        pytest.param(on(("a", "failed")), on(), 0, id="a failure is missing"),
        pytest.param(on(), on(("a", "failed")), 0, id="a new scenario fails"),
        pytest.param(on(("a", "passed"), ("b", "failed")), on(("a", "failed"), ("b", "passed")), 1, id="swap"),
        pytest.param(on(("a", "passed"), ("b", "failed")), on(("c", "failed"), ("d", "passed")), 0, id="replaced"),
        pytest.param(on(("a", "passed"), ("b", "passed")), on(("a", "passed")), 0, id="a node left"),
        pytest.param(on(("a", "passed")), on(("a", "passed"), ("b", "failed")), 1, id="a new node fails"),
        pytest.param(on(("a", "passed")), on(("a", "passed"), (None, "not-run")), 0, id="a new node is unfit"),
        pytest.param(on(("a", "passed"), ("b", "passed")), on(("a", "passed"), (None, "not-run")), 1, id="unfit now"),
        pytest.param(on(("a", "passed"), (None, "not-run")), on((None, "not-run")), 1, id="only the unfit is left"),
        pytest.param(on(("a", "known-fault")), on(("a", "known-fault"), ("b", "failed")), 1, id="worse on a new node"),
        pytest.param(on(("a", "failed")), on(("a", "failed"), ("b", "failed")), 0, id="as bad on a new node"),
        pytest.param(on(("a", "failed"), ("b", "passed")), on((None, "not-run")), 1, id="none fit"),
    ],
)
def test_fleets_and_selections_that_differ(old: Report, new: Report, regressions: int) -> None:
    assert len(compare(old, new).regressions) == regressions


def steps(*statuses):
    return [StepRecord(keyword="Then", text=f"step {n}", status=status) for n, status in enumerate(statuses)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"failed_on": ["a"]}, {"failed_on": ["a", "b"]}),
        ({"waivers": [WaiverRecord(reason="r", expires="2999-01-01", location="w:1")]}, {}),
        ({"steps": steps("passed", "failed")}, {"steps": steps("failed", "skipped")}),
    ],
    ids=["more nodes", "no longer waived", "a step that had passed"],
)
def test_a_failure_can_get_worse(old, new) -> None:
    better, worse = (report(result("failed").model_copy(update=fields)) for fields in (old, new))
    assert (compare(better, worse).regressed, compare(worse, better).regressed) == (True, False)


@given(st.lists(st.sampled_from(OUTCOMES), max_size=6))
def test_order_does_not_matter(outcomes: list[Outcome]) -> None:
    run = fleet(*outcomes)
    comparison = compare(run, run.model_copy(update={"scenarios": run.scenarios[::-1]}))
    assert not any(pair.changed or pair.moved for pair in comparison.pairs)
    assert len(comparison.pairs) == len(outcomes)


def test_wording_does_not_matter_and_the_case_does() -> None:
    old = report(result(case="1"), result("failed", case="2"))
    new = report(result("failed", case="1", name="Reworded"), result(case="2", location="moved.feature:1"))
    assert [pair.scenario.case for pair in compare(old, new).regressions] == ["1"]


def test_a_change_on_many_nodes_is_given_once() -> None:
    old, new = fleet("passed", "passed"), fleet("passed", "passed")
    for upgraded in new.nodes:
        upgraded.versions = {"kubelet": "v1.34.0"}
    assert compare(old, new).differences == {
        Difference("Node versions", "kubelet", "v1.33.1", "v1.34.0"): ["worker-1", "worker-2"]
    }


def test_a_replaced_node_is_compared_with_its_successor() -> None:
    old = report(result(node="a", kubelet={"policy": "static"}), nodes=[node("a")])
    new = report(result(node="b", kubelet={"policy": "none"}), nodes=[node("b", kubelet={"policy": "none"})])
    assert compare(old, new).differences == {Difference("Kubelet settings", "policy", "static", "none"): ["a -> b"]}


def test_the_printed_comparison(capsys: pytest.CaptureFixture[str]) -> None:
    old = report(
        result(),
        result(id="CPU-02", kubelet={"quota": "on"}),
        versions={"nfd": "v1"},
        images={"box": "sha256:1"},
    )
    new = report(
        result("not-run", reason="No [static] policy."),
        result(id="CPU-02", node="worker-2", kubelet={"quota": "off"}),
        images={"box": "sha256:2"},
    )
    print_comparison(compare(old, new))
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert lines[-1] == "1 regression."
    assert {
        "nfd: v1 -> (absent)",
        "box: sha256:1 -> sha256:2",
        "quota: on -> off  (CPU-02)",
        "CPU-01 Pinning: passed -> not run  (worker-1)",
        "No [static] policy.",
        "Unchanged: 1 passed (1 on another node)",
    } <= set(lines)
