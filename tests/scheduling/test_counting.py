from support.kube.kinds import Object
from support.subjects.scheduling.pod_counts import PodCounts, SubmissionStatus
from support.subjects.scheduling.resources import MIB, Resources, free_on


def requesting(cpu: str, memory: str = "0", **fields: str) -> Object:
    return {"resources": {"requests": {"cpu": cpu, "memory": memory}}, **fields}


def member(name: str, node: str = "", refused: bool = False, leaving: bool = False) -> Object:
    return {
        "metadata": {"name": name} | ({"deletionTimestamp": "now"} if leaving else {}),
        "spec": {"nodeName": node},
        "status": {"conditions": [{"type": "PodScheduled", "status": "False"}] if refused else []},
    }


def test_free_is_allocatable_less_what_pods_that_have_not_ended_hold() -> None:
    node = {"status": {"allocatable": {"cpu": "4", "memory": "1Gi"}}}
    spec = {
        "initContainers": [requesting("100m", "10Mi", restartPolicy="Always"), requesting("1")],
        "containers": [requesting("200m", "100Mi")],
        "overhead": {"cpu": "50m", "memory": "14Mi"},
    }
    pods = [{"spec": spec, "status": {"phase": phase}} for phase in ("Running", "Succeeded")]
    assert free_on(node, pods) == Resources(2850, 900 * MIB)


def test_room_takes_both_cpu_and_memory() -> None:
    assert Resources(2, 2).covers(Resources(2, 2))
    assert not Resources(3, 1).covers(Resources(2, 2))
    assert not Resources(1, 3).covers(Resources(2, 2))


def test_a_pod_waits_only_once_the_scheduler_has_refused_it() -> None:
    pods = [member("a", "node"), member("b", refused=True), member("c")]
    assert SubmissionStatus("gang", pods, frozenset("abc")).counts == PodCounts(placed=1, waiting=1)


def test_a_pod_that_is_gone_or_going_has_been_evicted() -> None:
    pods = [member("a", "node"), member("b", "node", leaving=True)]
    assert SubmissionStatus("gang", pods, frozenset("abc")).counts == PodCounts(placed=1, evicted=2)


def test_waiting_ends_when_the_scheduler_has_done_too_much() -> None:
    placed = SubmissionStatus("gang", [member("a", "node"), member("b", "node")], frozenset("ab"))
    assert placed.rules_out(PodCounts(placed=1, waiting=1))
    assert not placed.rules_out(PodCounts(placed=1, evicted=1))
    assert SubmissionStatus("gang", [], frozenset("ab")).rules_out(PodCounts(placed=1, evicted=1))
