"""Replays what real kubelets decided on the lab, and shows that the explorer notices a kubelet which does otherwise."""

import itertools

from nodespec.explorer.discovery import Exploration
from nodespec.explorer.explorer import Explorer
from nodespec.explorer.search import Search
from support.engine.executor import Executor
from tests.admission.cases import recorded
from tests.explorer.conftest import steps  # noqa: F401
from tests.explorer.toy import Toy
from tests.standin.builders import run_on


def test_the_model_says_what_real_kubelets_did():
    decisions = recorded()
    predictions = [each.prediction() for each in decisions]
    assert sum(each.outcome == "unknown" for each in predictions) < len(decisions) / 100
    assert list(filter(None, map(lambda each, it: each.difference(it), decisions, predictions))) == []
    assert {"admitted", "TopologyAffinityError", "SMTAlignmentError", "UnexpectedAdmissionError", "OutOfcpu"} <= {
        each.outcome for each in decisions
    }


def test_the_explorer_lists_what_a_toy_kubelet_does_otherwise(monkeypatch):
    run, report, times = run_on(Toy(monkeypatch, "sidecar").server), Exploration(seed=1), itertools.count()
    try:
        Explorer(Search(report, (), lambda: None), Executor(run), lambda: next(times) < 25).explore()
    finally:
        run.workspace.leases.release()
    differences = [each.difference for each in report.predictions.wrong]
    assert report.predictions.right and "predicted admitted, got UnexpectedAdmissionError" in differences
    assert any(each.startswith("predicted {") for each in differences)  # It pins the lowest CPUs, on any core.
