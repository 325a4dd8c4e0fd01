"""Exit code 0: each given node was judged, and each of a user's own scenarios has passed or is waived."""

from datetime import UTC, datetime

import pytest

from support.engine.executor import Executor
from support.engine.needs import BUNDLED, EVERY_NODE, Audit, Condition, Need, Passive
from support.engine.scenario import Scenario, Step
from support.errors import BadInput, DoesNotApply
from support.report.model import Report, Result
from support.report.terminal import print_verdict
from support.report.text import explanation
from tests.report.builders import render_html, render_junit
from tests.standin.builders import api_server, node, run_on

NO_GPU = Condition("has no GPU", lambda candidate: False, inherent=True)


def cordoned(name):
    return node(name) | {"spec": {"unschedulable": True}}


def tainted(name):
    return node(name) | {"spec": {"taints": [{"key": "pool", "effect": "NoSchedule"}]}}


class Tolerant(Need):
    def tolerates(self, taint):
        return True


class OnlyForA(Passive):
    def check_applies(self, run, target):
        if target.name != "a":
            raise DoesNotApply("has nothing to audit")


AUDIT_OF_A = [BUNDLED, EVERY_NODE, Audit(), OnlyForA()]


def report_of(nodes, *scenarios):
    executor = Executor(run_on(api_server(*nodes)))
    for number, needs in enumerate(scenarios):
        executor.execute(Scenario(f"S-{number}", "S", [Step("Then", "all is well", lambda world: None, needs)]))
    return executor.report()


@pytest.mark.parametrize(
    ("other", "scenarios", "code"),
    [
        pytest.param(node("b"), [[BUNDLED]], 0, id="a healthy node is not needed"),
        pytest.param(node("b"), [[BUNDLED], [BUNDLED, NO_GPU]], 0, id="ours lacks hardware"),
        pytest.param(node("b"), [[BUNDLED], [NO_GPU]], 1, id="a user's own is not run"),
        pytest.param(node("b", ready=False), [[BUNDLED]], 1, id="not Ready"),
        pytest.param(cordoned("b"), [[BUNDLED]], 1, id="cordoned"),
        pytest.param(node("b", ready=False), [[BUNDLED, EVERY_NODE, Audit()]], 1, id="left out of an audit"),
        pytest.param(cordoned("b"), [[BUNDLED, EVERY_NODE, Audit()]], 0, id="an audit reads a cordoned node"),
        pytest.param(tainted("b"), [AUDIT_OF_A], 0, id="a tainted node has nothing to audit"),
        pytest.param(node("b", ready=False), [AUDIT_OF_A], 1, id="one that is not Ready still counts"),
        pytest.param(tainted("b"), [[Tolerant()]], 0, id="the manifest tolerates the taint of a spare node"),
        pytest.param(tainted("b"), [[Tolerant()], [BUNDLED]], 1, id="another scenario does not"),
    ],
)
def test_the_exit_code_by_default(other, scenarios, code):
    assert report_of([node("a"), other], *scenarios).exit_code(strict=False) == code


def test_every_form_of_the_report_names_the_node_that_was_not_judged(capsys, tmp_path):
    report = report_of([node("a"), node("b", ready=False)], [BUNDLED])
    print_verdict(report, tmp_path, ["behave"])
    assert explanation(report) == "No scenario failed, but b was not judged."
    for form in (capsys.readouterr().out, render_html(report), render_junit(report)):
        assert "Not judged: b. It is not Ready" in form
    assert 'errors="1"' in render_junit(report)


@pytest.mark.parametrize(
    ("own", "verdict"),
    [
        ([{"outcome": "known-fault"}], "fail"),
        ([{"outcome": "not-run", "applies": False}], "fail"),
        ([{"outcome": "not-run", "applies": False}, {"outcome": "passed"}], "pass"),
        ([{"outcome": "not-run", "applies": False}, {"outcome": "passed", "location": "namesake.feature:2"}], "fail"),
        ([{"outcome": "not-run"}, {"outcome": "passed"}], "fail"),
    ],
)
def test_an_own_scenario_must_pass_wherever_it_applies_and_apply_somewhere(own, verdict):
    results = [Result(id="OWN-01", case="1", name="", own=True, **fields) for fields in own]
    results.append(Result(id="CPU-01", case="1", name="", outcome="passed"))
    assert Report(run="r", started=datetime.now(UTC), scenarios=results).verdict == verdict


def test_the_cluster_is_not_blamed_for_a_users_own_failure():
    result = Result(id="OWN-01", case="1", name="", own=True, outcome="failed")
    assert (
        explanation(Report(run="r", started=datetime.now(UTC), scenarios=[result])) == "A scenario of your own failed."
    )


def test_a_named_node_that_is_not_there_is_refused():
    with pytest.raises(BadInput, match="node_names: no node that matches nodes=all is named n-9"):
        run_on(api_server(node("n-1")), node_names="n-1,n-9")
