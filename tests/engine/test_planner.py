from types import SimpleNamespace

import pytest

from support.cluster.api import ApiError
from support.cluster.leases import Leases
from support.engine.needs import EVERY_NODE, Condition, Consent, KubeletRestart, KubeletWith, Nodes
from support.engine.planner import LOOKS_FOR_EACH_KIND, TRIES_FOR_EACH_KIND, Planner, unavailability
from support.errors import NotRun, SuiteError, TooFewNodes
from support.kube.kinds import NODE, POD, SCC
from support.kubelet.requirement import KubeletRequirement
from support.node.inspector import Inspector
from support.node.record import ANNOTATION
from tests.standin.builders import STATIC_KUBELET, STOCK_KUBELET, api_server, node, pod, run_on

pytestmark = pytest.mark.usefixtures("inspectors")
STATIC = KubeletWith(KubeletRequirement(policy="static"))
HAS_CPUS = Condition("has no CPU", lambda candidate: bool(candidate.target.topology.online))


def chosen(placement):
    return {candidate.target.name: candidate.changes for candidate in placement.candidates}


def refusal(run, *needs):
    with pytest.raises(NotRun) as reason:
        Planner(run, needs).place()
    return str(reason.value)


def test_a_node_that_fits_as_it_is_goes_before_one_that_could_be_made_to():
    server = api_server(node("a", disposable=True), node("b"), kubelet=STOCK_KUBELET)
    server.kubelets["b"] = STATIC_KUBELET
    run = run_on(server)
    assert chosen(Planner(run, [STATIC]).place()) == {"b": None}
    assert [target.leased for target in run.targets] == [False, True]


def test_only_a_disposable_node_is_made_to_fit():
    run = run_on(api_server(node("a"), node("b", disposable=True), kubelet=STOCK_KUBELET))
    assert chosen(Planner(run, [STATIC]).place()) == {"b": {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0"}}


def test_a_lack_of_consent_names_the_setting_and_the_label_and_makes_nothing():
    server = api_server(node("a"), kubelet=STOCK_KUBELET)
    reason = refusal(run_on(server), STATIC)
    assert reason.startswith("a is not disposable, and the scenario needs CPU policy static (its kubelet has none)")
    assert reason.endswith("the label nodespec.test/disposable=true")
    assert server.writes == []


def test_consent_is_asked_again_if_the_kubelet_has_changed_since_it_was_first_asked():
    server = api_server(node("a"))
    run = run_on(server)
    assert run.targets[0].kubelet.settings.policy == "static"
    server.kubelets["a"] = STOCK_KUBELET
    assert refusal(run, STATIC).startswith("a is not disposable")


def test_a_disruptive_step_needs_a_disposable_node():
    assert "a is not disposable, and the scenario fills it" in refusal(
        run_on(api_server(node("a"))), Consent("fills it")
    )


@pytest.mark.parametrize(
    ("unusable", "reason"),
    [
        (node("a", ready=False), "a is not Ready"),
        (node("a", operatingSystem="windows"), "a does not run Linux"),
        (
            node("a", taints=["gpu=yes:NoSchedule"]),
            "a has a taint; to tolerate it, add -D tolerations=gpu=yes:NoSchedule",
        ),
        (node("a", annotations={ANNOTATION: '{"run": "dead"}'}), "a bears changes that run dead has not undone"),
    ],
)
def test_an_unusable_node_is_named_with_the_reason(unusable, reason):
    with pytest.raises(TooFewNodes) as too_few:
        Planner(run_on(api_server(unusable)), []).place()
    assert str(too_few.value).startswith(reason)
    assert f"a {too_few.value.unavailable['a']}" == str(too_few.value)


def test_a_cordoned_node_is_unavailable_before_it_has_the_taint():
    cordoned = node("a")
    cordoned["spec"]["unschedulable"] = True
    assert Planner(run_on(api_server(cordoned, node("b"))), []).place().unavailable["a"].startswith("is cordoned; ")
    tolerant = run_on(api_server(cordoned), tolerations="node.kubernetes.io/unschedulable")
    assert chosen(Planner(tolerant, []).place()) == {"a": None}


def test_a_node_that_is_not_ready_is_named_with_its_condition_and_not_asked():
    down = node("a")
    down["status"]["conditions"] = [
        {"type": kind, "status": "Unknown", "reason": "NodeStatusUnknown", "message": "Kubelet stopped posting."}
        for kind in ("DiskPressure", "Ready")
    ]
    server = api_server(down, node("b"))
    run = run_on(server)
    server.requests.clear()
    assert [unavailability(run, target) for target in run.targets] == [
        "is not Ready (NodeStatusUnknown: Kubelet stopped posting.)",
        None,
    ]
    assert server.requests == []


def test_a_node_that_lacks_something_is_not_unavailable():
    with pytest.raises(TooFewNodes) as too_few:
        Planner(run_on(api_server(node("a"), kubelet=STOCK_KUBELET)), [STATIC]).place()
    assert too_few.value.unavailable == {}


def test_a_tolerated_or_soft_taint_is_no_obstacle():
    server = api_server(node("a", taints=["gpu=yes:NoSchedule", "old:PreferNoSchedule"]))
    assert chosen(Planner(run_on(server, tolerations="gpu"), []).place()) == {"a": None}


def test_a_node_of_another_run_is_passed_over():
    server = api_server(node("a"), node("b"))
    Leases(server.cluster(), "other").acquire("node a")
    placement = Planner(run_on(server), []).place()
    assert (chosen(placement), placement.unavailable) == ({"b": None}, {"a": "is in use by run other"})


def test_a_node_whose_kubelet_does_not_answer_is_passed_over():
    server = api_server(node("a"), node("b"))
    del server.kubelets["a"]
    run = run_on(server)
    assert chosen(Planner(run, []).place()) == {"b": None}
    assert "does not answer" in run.targets[0].lost


@pytest.mark.parametrize(
    ("annotations", "status", "patience"),
    [({}, 503, [5, 0]), ({}, 429, [5, 60]), ({}, 500, [5, 60]), ({ANNOTATION: '{"run": "other"}'}, 503, [None])],
)
def test_a_silent_kubelet_is_waited_for_only_if_something_is_busy_or_a_run_may_be_restarting_it(
    annotations, status, patience
):
    run, asked = run_on(api_server(node("a", annotations=annotations)), timeout_scale=1), []

    def refuse(_, retry_seconds):
        asked.append(retry_seconds)
        raise ApiError(status, "no")

    run.cluster.kubelet_config = refuse
    with pytest.raises(SuiteError):
        run.targets[0].kubelet.ask()
    assert asked == patience


def test_the_wait_for_an_inspector_ends_once_its_node_is_not_ready(monkeypatch):
    monkeypatch.setattr("support.node.target.Inspector", Inspector)
    server = api_server(node("a"))
    server.kinds.remove(SCC)
    run = run_on(server, timeout_scale=1)
    Planner(run, []).place()
    down = node("a", ready=False)
    down["status"]["conditions"][0] |= {"reason": "KubeletNotReady", "message": "container runtime is down"}
    server.hooks.append(lambda request: request.kind == POD and server.add(down))
    assert refusal(run, HAS_CPUS).endswith("on a is Pending (KubeletNotReady: container runtime is down)")
    assert len([each for each in server.requests if (each.verb, each.kind) == ("watch", POD)]) == 1


def test_a_kubelet_that_has_died_since_it_was_asked_is_blamed_and_waited_for_once(inspectors):
    server = api_server(node("a"))
    run = run_on(server)
    Planner(run, []).place()
    del server.kubelets["a"]
    inspectors.pending.add("a")
    for _ in range(2):
        assert refusal(run, HAS_CPUS).startswith("a has a kubelet that does not answer")
    assert inspectors.started == ["a"]


def test_an_inspector_that_does_not_start_gets_one_try_and_costs_only_its_node(inspectors):
    inspectors.pending.add("a")
    run = run_on(api_server(node("a"), node("b")))
    for _ in range(2):
        placement = Planner(run, [EVERY_NODE, HAS_CPUS]).place()
        assert chosen(placement) == {"b": None}
        assert placement.unavailable == {"a": "cannot start the inspector: pod inspector on a is Pending"}
    assert inspectors.started == ["a", "b"]


def test_after_a_restart_that_the_node_rolled_back_the_settings_are_read_again():
    server = api_server(node("a", disposable=True))
    run = run_on(server)
    assert chosen(Planner(run, [STATIC]).place()) == {"a": None}

    def roll_back():
        server.kubelets["a"] = STOCK_KUBELET
        raise SuiteError("the kubelet of a did not come back")

    run.targets[0].kubelet.control = SimpleNamespace(restart=roll_back)
    with pytest.raises(SuiteError, match="did not come back"):
        run.targets[0].kubelet.restart()
    assert run.targets[0].kubelet.settings.policy == "none"


def test_a_node_that_has_gone_since_the_last_scenario_is_passed_over():
    run = run_on(api_server(node("a"), node("b")))
    assert chosen(Planner(run, []).place()) == {"a": None}
    run.cluster.delete(run.cluster.get(NODE, "a"))
    assert chosen(Planner(run, []).place()) == {"b": None}


def test_no_kubelet_is_restarted_under_somebodys_pinned_pod():
    server = api_server(node("a", disposable=True), pod("db", "a", cpu=2, namespace="shop"))
    assert "under the pinned pod shop/db" in refusal(run_on(server), KubeletRestart())


def test_no_kubelet_is_changed_behind_an_operator_or_a_flag(inspectors):
    owned = node("a", disposable=True, annotations={"machineconfiguration.openshift.io/currentConfig": "x"})
    inspectors.flags["cpu-manager-policy"] = "none"
    reason = refusal(run_on(api_server(owned, node("b", disposable=True), kubelet=STOCK_KUBELET)), STATIC)
    assert "a has a kubelet whose settings belong to the Machine Config Operator" in reason
    assert "b has a kubelet whose flag --cpu-manager-policy overrides its file" in reason


def test_settings_of_an_earlier_scenario_stay_if_they_fit_and_go_if_they_do_not():
    server = api_server(node("a", disposable=True), kubelet=STOCK_KUBELET)
    run = run_on(server)
    (candidate,) = Planner(run, [STATIC]).place().candidates
    server.kubelets["a"] = candidate.settings.config
    candidate.target.kubelet.changes = candidate.changes
    candidate.target.kubelet.forget_settings()
    assert chosen(Planner(run, [STATIC]).place()) == {"a": None}
    assert chosen(
        Planner(run, [Condition("is static", lambda candidate: candidate.settings.policy == "none")]).place()
    ) == {"a": {}}


def test_too_few_nodes_are_counted():
    run = run_on(api_server(node("a"), node("b", ready=False)))
    assert refusal(run, Nodes(2, 2)) == "it takes 2 nodes, and the run has 1 for it; b is not Ready"


def test_a_fleet_is_neither_all_inspected_nor_all_asked(inspectors):
    fleet = [node(f"n{number:02}") for number in range(50)]
    run = run_on(api_server(*fleet))
    assert "similar nodes went unchecked" in refusal(
        run, Condition("is too small", lambda candidate: len(candidate.target.topology.online) > 99)
    )
    assert len(inspectors.started) <= 2 * TRIES_FOR_EACH_KIND
    run = run_on(api_server(*fleet, kubelet=STOCK_KUBELET))
    refusal(run, STATIC)
    assert sum(target.kubelet.was_asked for target in run.targets) == LOOKS_FOR_EACH_KIND


def test_a_passive_run_makes_nothing_and_says_what_it_could_not_tell():
    server = api_server(node("a"))
    run = run_on(server, passive=True)
    assert [Planner(run, needs).place().uncertain for needs in ([STATIC], [HAS_CPUS])] == [False, True]
    assert server.writes == []


def test_a_doubt_about_a_node_that_is_refused_is_no_doubt_about_the_one_chosen():
    doubt = Condition("", lambda candidate: candidate.target.name == "b" or HAS_CPUS.present(candidate))
    run = run_on(api_server(node("a"), node("b")), passive=True)
    assert (
        not Planner(run, [doubt, Condition("is not b", lambda candidate: candidate.target.name == "b")])
        .place()
        .uncertain
    )


def test_a_scenario_for_every_node_names_each_that_it_left_out():
    server = api_server(node("a"), node("b", ready=False), node("c", taints=["gpu:NoSchedule"]), node("d"), node("e"))
    server.kubelets["d"] = STOCK_KUBELET
    placement = Planner(run_on(server), [EVERY_NODE, STATIC]).place()
    assert list(chosen(placement)) == ["a", "e"]
    assert {name: reason.split(",")[0] for name, reason in placement.left_out.items()} == {
        "b": "is not Ready",
        "c": "has a taint; to tolerate it",
        "d": "is not disposable",
    }
    assert list(placement.unavailable) == ["b", "c"]


def test_a_scenario_for_one_node_leaves_none_out():
    assert Planner(run_on(api_server(node("a", ready=False), node("b"), node("c"))), []).place().left_out == {}


def test_a_refusal_names_each_policy_option_that_would_have_to_change():
    kubelet = STATIC_KUBELET | {"cpuManagerPolicyOptions": {"full-pcpus-only": "true"}}
    wanted = KubeletRequirement(options={"full-pcpus-only": False, "strict-cpu-reservation": True})
    reason = refusal(run_on(api_server(node("a"), kubelet=kubelet)), KubeletWith(wanted))
    assert (
        "strict-cpu-reservation on (its kubelet has it off) and full-pcpus-only off (its kubelet has it on)" in reason
    )
