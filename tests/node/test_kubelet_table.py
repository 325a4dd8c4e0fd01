"""One row makes a kubelet setting one that a scenario can state. A feature gate needs no row."""

from types import SimpleNamespace

import pytest

from support.engine.needs import KubeletWith
from support.engine.planner import Planner
from support.errors import BadInput, NotRun
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import KubeletSettings
from support.kubelet.table import SETTINGS, SWITCH, Setting
from support.workloads.feature_gates import feature_gate
from tests.standin.builders import STOCK_KUBELET, api_server, node, run_on
from tests.standin.inspector import Inspectors


@pytest.fixture
def stated():
    SETTINGS.append(Setting("singleProcessOOMKill", "single-process-oom-kill", False, SWITCH))
    yield KubeletWith(KubeletRequirement.stating("singleProcessOOMKill", "true"))
    SETTINGS.pop()


def place(need, **properties):
    return Planner(run_on(api_server(node("a", **properties), kubelet=STOCK_KUBELET)), [need]).place().candidates[0]


def test_a_new_row_is_planned_and_reported(stated, monkeypatch):
    Inspectors(monkeypatch)
    candidate = place(stated, disposable=True)
    assert candidate.changes == {"singleProcessOOMKill": True}
    assert candidate.settings.summary()["singleProcessOOMKill"] == "true"


def test_a_new_row_needs_consent(stated):
    with pytest.raises(
        NotRun, match=r"is not disposable, and the scenario needs singleProcessOOMKill true \(its kubelet has false"
    ):
        place(stated)


def test_a_new_rows_flag_rules_the_change_out(stated, monkeypatch):
    Inspectors(monkeypatch).flags["single-process-oom-kill"] = "false"
    with pytest.raises(NotRun, match="flag --single-process-oom-kill overrides"):
        place(stated, disposable=True)


@pytest.mark.parametrize(
    ("key", "word", "message"),
    [
        ("cpuCFSQuta", "true", "knows no kubelet setting cpuCFSQuta.*cpuCFSQuota"),
        ("cpuCFSQuota", "yes", "can be true, false, not yes"),
        ("kubeReserved", "1", "cannot be stated by its key"),
    ],
)
def test_what_the_table_lacks_is_bad_input(key, word, message):
    with pytest.raises(BadInput, match=message):
        KubeletRequirement.stating(key, word)


def changes_for(name, on, configured=None):
    settings = KubeletSettings({"featureGates": configured or {}}, (1, 34, 3))
    gates = {"Alpha": ((configured or {}).get("Alpha", False), "ALPHA"), "Done": (True, "")}
    target = SimpleNamespace(kubelet=SimpleNamespace(gates=gates, settings=settings))
    return feature_gate(name, on).requirement(target).changes(settings)


def test_a_gate_is_changed_only_if_it_differs():
    assert changes_for("Alpha", True) == {"featureGates": {"Alpha": True}}
    assert changes_for("Alpha", False, {"Alpha": True}) == {"featureGates": {"Alpha": False}}
    assert changes_for("Alpha", False) == changes_for("Alpha", True, {"Alpha": True}) == changes_for("Done", True) == {}


def test_a_gate_with_which_the_kubelet_would_not_start_is_not_set():
    with pytest.raises(NotRun, match=r"without the feature gate Alpah.*Alpha"):
        changes_for("Alpah", True)
    with pytest.raises(NotRun, match="Done is GA"):
        changes_for("Done", False)
