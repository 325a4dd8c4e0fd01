"""A Then judges a pod only once its status has settled."""

from types import SimpleNamespace

import pytest

from support.cluster.pods import await_pod, describe, has_settled, is_running, settled
from support.engine.world import World
from support.errors import SuiteError
from support.kube.kinds import POD
from support.subjects.admission.decisions import is_decided
from support.workloads.containers import Container, Workload, Workloads
from support.workloads.matchers import lives
from support.workloads.request import PodRequest
from tests.cpu import machines
from tests.standin.builders import api_server, node, pod, run_on

BEFORE = pod("web", "a", cpu=2, restartPolicy="Always")
RUNS, KILLED = {"running": {}}, {"terminated": {"exitCode": 137}}


def status(phase, *states, container_id="containerd://web", why_unready=None, **fields):
    fields |= {"phase": phase, "startTime": "2025-01-01T00:00:00Z"}
    if states:
        fields["containerStatuses"] = [
            {"name": f"app{number or ''}", "state": state, "containerID": container_id}
            for number, state in enumerate(states)
        ]
    if why_unready:
        fields["conditions"] = [{"type": "ContainersReady", "status": "False", "reason": why_unready}]
    return BEFORE | {"status": fields}


def waiting(reason, message=""):
    return {"waiting": {"reason": reason, "message": message}}


REJECTED = status("Failed", KILLED, reason="SMTAlignmentError")
# What a pod shows between its rejection by a restarted kubelet and its end.
ENDING = [status("Running"), status("Running", RUNS, why_unready="PodFailed"), status("Running", KILLED)]


def showing(*versions):
    """A run on whose server each look at the pod finds its next version, and in the end the last."""
    server, left = api_server(node("a"), BEFORE), list(versions)

    def advance(request):
        if request.kind == POD and request.verb in ("get", "list") and left:
            server.add(left.pop(0))

    server.hooks.append(advance)
    return run_on(server, timeout_scale=1)


@pytest.mark.parametrize("first", range(len(ENDING)))
def test_a_pod_that_is_ending_is_judged_by_its_end(first):
    found = settled(showing(*ENDING[first:], REJECTED).cluster, BEFORE)
    assert "is Failed; SMTAlignmentError" in describe(found)


@pytest.mark.parametrize("ending", ENDING[:2])
def test_a_pod_that_the_kubelet_has_given_up_neither_runs_nor_lives(ending):
    assert not is_running(ending)
    assert not lives().matches(ending)


@pytest.mark.parametrize(
    ("found", "has"),
    [
        (BEFORE, True),
        (status("Running", RUNS, why_unready="ContainersNotReady"), True),
        (status("Running", waiting("CrashLoopBackOff")), True),
        (status("Running", waiting("CrashLoopBackOff"), why_unready="PodFailed"), False),
        (status("Running", waiting("ContainerCreating")), False),
        (status("Pending", waiting("ContainerCreating"), container_id=None), True),
        (status("Pending"), False),
        (status("Running", RUNS, KILLED), False),
        (status("Running", RUNS, KILLED) | {"spec": BEFORE["spec"] | {"restartPolicy": "Never"}}, True),
    ],
)
def test_which_statuses_have_settled(found, has):
    assert has_settled(found) == has


def test_a_start_time_alone_is_no_admission():
    assert not is_decided(status("Pending"))
    assert is_decided(status("Pending", waiting("ContainerCreating"), container_id=None))
    assert is_decided(status("Failed", reason="SMTAlignmentError"))


@pytest.mark.parametrize(
    ("message", "starts"),
    [
        ("services have not yet been read at least once, cannot construct envvars", True),
        ("failed to sync configmap cache: timed out waiting for the condition", True),
        ('configmap "cfg" not found', False),
    ],
)
def test_a_kubelet_with_a_cold_cache_has_not_failed_to_start_a_pod(message, starts):
    run = showing(status("Pending", waiting("CreateContainerConfigError", message)), BEFORE)
    assert is_running(await_pod(run.workspace, BEFORE)) == starts


def without_processes(run, before):
    """Asks for the allocation of the pod's container, on a node where it has no process."""
    world = World(run, [])
    cpus = SimpleNamespace(snapshot=machines.node, settle=lambda: None)
    target = SimpleNamespace(cpus=cpus, inspector=SimpleNamespace(kubelet_log=str))
    world.candidates = [SimpleNamespace(target=target, capacity=SimpleNamespace(held_by_others=frozenset()))]
    request = PodRequest.of("best-effort", None)
    Workloads(world).allocation(Container(Workload(request, before), request.containers[0]))


@pytest.mark.parametrize(
    ("end", "complaint"),
    [(REJECTED, "is Failed; SMTAlignmentError"), (status("Running", RUNS, container_id="x://2"), "same containers")],
)
def test_a_container_whose_processes_are_gone_fails_once_its_status_has_followed(end, complaint):
    with pytest.raises(AssertionError, match=complaint):
        without_processes(showing(BEFORE, status("Running", KILLED), end), BEFORE)


def test_a_container_in_a_sandbox_is_not_waited_for():
    sandboxed = BEFORE | {"spec": BEFORE["spec"] | {"runtimeClassName": "kata"}}
    with pytest.raises(SuiteError, match="no process on"):
        without_processes(showing(sandboxed, REJECTED), sandboxed)
