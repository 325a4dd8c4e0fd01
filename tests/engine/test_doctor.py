from argparse import Namespace

import pytest

from nodespec.commands import doctor
from support.cpu.topology import Core, Topology
from support.engine import run
from support.engine.planner import Planner
from support.errors import NotRun
from support.kube.kinds import NODE, POD
from tests.cpu.machines import LAB
from tests.engine.specification import scenarios
from tests.standin.builders import STATIC_KUBELET, api_server, node, pod, run_on
from tests.standin.inspector import sysfs

FOUR_NUMA_NODES = Topology(
    tuple(Core(frozenset({2 * n, 2 * n + 1}), n // 2, n // 4) for n in range(8)),
    (0, 1, 2, 3),
    distances={(a, b): 10 if a == b else 12 if a // 2 == b // 2 else 30 for a in range(4) for b in range(4)},
)
ALIGNING = STATIC_KUBELET | {"topologyManagerPolicy": "single-numa-node"}


@pytest.fixture
def ask_doctor(monkeypatch, capsys):
    def ask(server, tags, *more):
        monkeypatch.setattr(run, "Connection", lambda *_, **__: server)
        monkeypatch.delenv("NODESPEC_SETTINGS", raising=False)
        code = doctor.main(Namespace(behave_arguments=["-D", "nodes=all", f"--tags={tags}", *more]))
        assert server.writes == []
        return code, " ".join(capsys.readouterr().out.split())

    return ask


def test_a_container_larger_than_a_numa_node_would_not_run_without_consent(ask_doctor):
    code, said = ask_doctor(api_server(node("a"), kubelet=ALIGNING), "@NUMA-01 and @case.2")
    assert "Would not run (1) a is not disposable" in said
    assert code == 1


def test_the_first_ten_lines_have_the_counts_and_the_main_obstacles(monkeypatch, capsys):
    monkeypatch.setattr(run, "Connection", lambda *_, **__: api_server(node("a")))
    monkeypatch.delenv("NODESPEC_SETTINGS", raising=False)
    doctor.main(Namespace(behave_arguments=["-D", "nodes=all"]))
    opening = capsys.readouterr().out.splitlines()[:7]  # Three lines about the cluster have gone before.
    assert f"{len(scenarios())} scenarios; " in opening[0] and "would not run: " in opening[0]
    assert any("Volcano" in line for line in opening[1:5])
    assert opening[5].endswith("details follow.")


def test_with_consent_only_a_run_can_tell(ask_doctor):
    code, said = ask_doctor(api_server(node("a", disposable=True), kubelet=ALIGNING), "@NUMA-01")
    assert "Only a run can tell (2) On a," in said
    assert code == 0


def test_the_nodes_that_an_audit_would_leave_out_are_named(ask_doctor):
    server = api_server(node("a"), node("b"), node("c"), node("d", ready=False), pod("db", "a", cpu=2))
    _, said = ask_doctor(server, "@AUDIT-01")
    assert "Would run (1) On a Left out: b (and 1 more) runs no pinned pod" in said
    assert "d is not Ready" in said


@pytest.mark.parametrize("passive", [True, False])
def test_no_disruptive_scenario_runs_without_consent_even_on_a_kubelet_that_fits(needs, inspectors, passive):
    of_hardware = [name for name in scenarios() if name.startswith(("CPU-", "NUMA-"))]
    disruptive = [name for name in of_hardware if "disruptive" in scenarios()[name].effective_tags]
    assert disruptive
    for name in disruptive:
        inspectors.machines["a"] = sysfs(FOUR_NUMA_NODES if name.startswith(("CPU-33", "NUMA-06")) else LAB)
        (candidate,) = Planner(run_on(api_server(node("a", disposable=True))), needs[name]).place().candidates
        with pytest.raises(NotRun, match="a is not disposable"):
            Planner(run_on(api_server(node("a"), kubelet=candidate.settings.config), passive), needs[name]).place()


def test_the_pods_of_each_node_are_listed_once(ask_doctor):
    server = api_server(node("a"), node("b", disposable=True), pod("du", "a", 2))
    ask_doctor(server, "@core or not @core")
    selectors = [each.query.get("fieldSelector") or "" for each in server.requests if each.kind == POD]
    assert [each for each in selectors if "nodeName" in each] == ["spec.nodeName=a", "spec.nodeName=b"]


def test_the_gates_permission_is_the_first_that_is_named(ask_doctor):
    server = api_server(node("a"))
    server.forbid(NODE, verbs=["patch"])
    code, said = ask_doctor(server, "@AUDIT-06", "-Dgate=example.com/Accepted")
    assert code == 1 and "such as patch nodes/status, for the setting `gate`" in said
