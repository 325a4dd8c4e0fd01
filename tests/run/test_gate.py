"""The gate's conditions, on the stand-in for the API server."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from nodespec.commands.clean import remove_gate
from nodespec.journal import Journal
from support.catalog import load_settings
from support.cluster.leases import LOST_LEASE
from support.engine.executor import Executor
from support.errors import BadInput
from support.kube.kinds import NODE
from support.node.record import ANNOTATION
from support.report.model import Operator, Provenance
from support.run import gate
from support.run.launch import Invocation
from support.run.session import Session
from tests.report.builders import report, result
from tests.standin.builders import api_server, node, run_on, workspace_on
from tests.standin.server import Refusal

GATE = "example.com/Accepted"
SELECTED = [SimpleNamespace(location=result().location, all_steps=[])]


@pytest.fixture
def server():
    return api_server(node("one", bootID="first"), node("two", bootID="first"))


@pytest.fixture
def begin(server, monkeypatch):
    """Opens a run's gate, and returns the function that ends the run with these outcomes and gives its problems."""

    def begin(**settings):
        workspace = workspace_on(server, gate=GATE, **settings)
        monkeypatch.setattr(gate, "connect", lambda settings: workspace)
        invocation = gate.gated(Invocation(publish=lambda report, *rest: report.problems), workspace.settings, SELECTED)

        def end(one, two="passed", bad_input=None, provenance=None, **fields):
            results = [result(it, node=name, **fields) for name, it in {"one": one, "two": two}.items()]
            return invocation.conclude(report(*results, provenance=provenance), workspace.settings, {}, bad_input)

        return end

    return begin


def conditions(server):
    return [next((it for it in each["status"]["conditions"] if it["type"] == GATE), {}) for each in server.all(NODE)]


def statuses(server):
    return [each.get("status") for each in conditions(server)]


def change_one(server, uid=None, annotations=(), **info):
    one = server.all(NODE)[0]
    one["metadata"] |= {"uid": uid or one["metadata"]["uid"], "annotations": dict(annotations)}
    one["status"]["nodeInfo"] |= info
    server.add(one)


@pytest.mark.parametrize(
    "kind", ["Ready", "MemoryPressure", "KernelDeadlock", "node.kubernetes.io/Ready", "k8s.io/A", "a.b/c'd", "a/B", ""]
)
def test_a_type_that_is_not_the_users_own_is_refused(kind):
    with pytest.raises(BadInput, match="settings: gate"):
        load_settings({"gate": kind}, {})


def test_only_a_gated_run_tolerates_the_gates_taint():
    taint = {"key": "readiness.k8s.io/nodespec", "effect": "NoSchedule", "value": "pending"}
    settings = load_settings({"gate": GATE, "tolerations": "own"}, {})
    assert [each.tolerates(taint) for each in settings.tolerations] == [False, True]
    assert settings.model_validate(settings.model_dump(by_alias=True)).tolerations == settings.tolerations
    assert len(load_settings({"gate": GATE}, {}).tolerations) == 1 and not load_settings({}, {}).tolerations


def test_each_node_gets_its_own_verdict_once_and_nothing_that_was_read_on_it(server, begin):
    ready = server.all(NODE)[0]["status"]["conditions"]
    assert begin()("failed", case="2", reason="found planted-word") == []
    assert [(each["status"], each["reason"], each["message"]) for each in conditions(server)] == [
        ("False", "NodespecFailed", "Run abc123, boot first: failed CPU-01 [2]"),
        ("True", "NodespecPassed", "Run abc123, boot first: 1 passed"),
    ]
    assert [(each.name, each.subresource) for each in server.writes] == [("one", "status"), ("two", "status")]
    assert [each["status"]["conditions"][:-1] for each in server.all(NODE)] == [ready, ready]


def test_the_time_of_transition_moves_only_with_the_status(server, begin):
    begin()("failed")
    first, server.clock_ahead = conditions(server), timedelta(hours=1)
    begin()("passed")
    for key, moved in {"lastHeartbeatTime": [True, True], "lastTransitionTime": [True, False]}.items():
        assert [new[key] > old[key] for old, new in zip(first, conditions(server), strict=True)] == moved


def test_a_status_that_the_kubelet_posts_in_between_is_kept(server, begin):
    def post(request):
        if request.verb == "patch":
            server.hooks.clear()
            one = server.all(NODE)[0]
            server.add(one | {"status": one["status"] | {"conditions": [{"type": "Ready", "status": "False"}]}})

    end = begin(timeout_scale=1)
    server.hooks.append(post)
    assert end("passed") == []
    assert [each["status"] for each in server.all(NODE)[0]["status"]["conditions"]] == ["False", "True"]


@pytest.mark.parametrize("before", ["passed", "failed", None])
def test_a_node_that_was_not_judged_keeps_what_it_has(server, begin, before):
    if before:
        begin()(before)
    kept, server.clock_ahead = conditions(server)[0], timedelta(hours=1)
    begin()("error")
    assert conditions(server)[0] == kept


def test_a_pass_from_before_a_reboot_ends_unless_the_outage_may_be_ours(server, begin):
    begin()("passed")
    change_one(server, bootID="second")
    begin()("error", "error")
    assert statuses(server) == ["True", "True"]
    begin()("error", "passed")
    assert statuses(server) == ["Unknown", "True"]


@pytest.mark.parametrize("change", [{"uid": "new"}, {"machineID": "new"}, {"systemUUID": "new"}, {"bootID": "new"}])
@pytest.mark.parametrize("outcome", ["passed", "failed"])
def test_a_node_that_is_another_by_now_gets_nothing(server, begin, change, outcome):
    end = begin()
    change_one(server, **change)
    assert (end(outcome), statuses(server)) == ([], [None, "True"])


@pytest.mark.parametrize(("disposable", "status"), [("one", "True"), ("two", None)])
def test_a_run_that_may_reboot_a_node_still_passes_it(server, begin, disposable, status):
    end = begin(may_reboot=True, disposable=f"kubernetes.io/hostname={disposable}")
    change_one(server, bootID="new")
    assert (end("passed"), statuses(server)) == ([], [status, "True"])


def test_a_node_that_is_gone_costs_the_others_nothing(server, begin):
    end = begin()
    server.cluster().delete(server.all(NODE)[0])
    assert (end("passed"), statuses(server)) == ([], ["True"])


def test_a_node_with_a_runs_changes_is_not_let_in(server, begin):
    end = begin()
    change_one(server, annotations={ANNOTATION: '{"format": 1, "run": "other"}'})
    assert (end("passed"), statuses(server)) == ([], [None, "True"])


def test_a_slow_pass_does_not_replace_a_later_failure(server, begin):
    slow = begin()
    begin()("failed")
    slow("passed")
    assert statuses(server) == ["False", "True"]


def executor_of(run, hours=0):
    executor = Executor(run)
    executor.started = run.cluster.now() + timedelta(hours=hours)
    executor.provenance = Provenance(operator=Operator())
    return executor


@pytest.mark.parametrize(("hours", "status"), [(-1, "False"), (1, "True")])
def test_a_resumed_pass_replaces_only_an_earlier_failure(server, begin, tmp_path, hours, status):
    begin()("failed")
    run = run_on(server, gate=GATE)
    first, second = Journal(tmp_path, "command", {}), Journal(tmp_path, "command", {})
    list(first.begin(executor_of(run, hours)))
    first.add(result())
    first._file.close()
    second.resume()
    resumed = executor_of(run, 2)
    assert len(list(second.begin(resumed))) == 1
    begin()("passed", provenance=resumed.provenance)
    assert statuses(server)[0] == status


def test_a_gated_run_is_not_resumed_on_another_machine(server, tmp_path):
    first, second = Journal(tmp_path, "command", {}), Journal(tmp_path, "command", {})
    list(first.begin(executor_of(run_on(server, gate=GATE))))
    first._file.close()
    change_one(server, uid="new")
    second.resume()
    with pytest.raises(BadInput, match="replaced or rebooted"):
        list(second.begin(executor_of(run_on(server, gate=GATE))))


@pytest.mark.parametrize(("bad_input", "found"), [("no such image", ["False", None]), (LOST_LEASE, [None, None])])
def test_bad_input_lets_no_node_in_and_a_lost_lease_ends_all_writing(server, begin, bad_input, found):
    begin()("failed", bad_input=bad_input)
    assert statuses(server) == found


@pytest.mark.parametrize(("settings", "problems"), [({"gate": GATE}, ["it had to"]), ({}, [])])
def test_an_early_end_is_a_problem_of_a_gated_run(server, settings, problems):
    session = Session(run_on(server, **settings))
    session.stopped = "it had to"
    assert session.report().problems == problems


@pytest.mark.parametrize("settings", [{"gate_dry_run": True}, {"bundle": "capture.zip"}])
def test_a_dry_run_and_a_bundle_write_nothing_and_need_no_permission(server, begin, settings):
    server.forbid(NODE, verbs=["patch"])
    assert (begin(**settings)("failed"), server.writes) == ([], [])


def test_a_missing_permission_stops_the_run_before_it_starts(server, begin):
    server.forbid(NODE, verbs=["patch"])
    with pytest.raises(BadInput, match="gate needs a permission that you lack: patch nodes/status"):
        begin()


@pytest.mark.parametrize(("status", "tried"), [(403, ["two", "one"]), (503, ["two"])])
def test_a_condition_that_cannot_be_set_fails_the_run(server, begin, status, tried):
    def refuse(request):
        if request.verb == "patch":
            raise Refusal(status, "no")

    end = begin()
    server.hooks.append(refuse)
    assert end("passed", "failed") == [f"the condition {GATE} could not be set on two, one: no (HTTP {status})"]
    assert list(dict.fromkeys(each.name for each in server.writes)) == tried


def test_somebody_elses_condition_is_neither_set_nor_removed(server, begin):
    end, theirs = begin(), server.all(NODE)[1]
    theirs["status"]["conditions"].append({"type": GATE, "status": "False", "reason": "CalicoIsDown"})
    server.add(theirs)
    assert "somebody else's" in end("passed")[0]
    for attempt in (begin, lambda: remove_gate(workspace_on(server, gate=GATE))):
        with pytest.raises(BadInput, match="of node two is somebody else's"):
            attempt()
    assert statuses(server) == ["True", "False"]


def test_the_condition_comes_off_the_given_nodes_alone(server, begin):
    before = server.all(NODE)[0]["status"]
    begin()("passed")
    remove_gate(workspace_on(server, gate=GATE, gate_dry_run=True))
    remove_gate(workspace_on(server, gate=GATE, node_names="one"))
    assert (server.all(NODE)[0]["status"], statuses(server)) == (before, [None, "True"])
