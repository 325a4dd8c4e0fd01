"""Which findings count, and what a step makes of them."""

from types import SimpleNamespace

import pytest

from support.checks.exclusive import EXCLUSIVE
from support.checks.host_threads import NO_HOST_THREAD
from support.checks.kubelet_files import FILES_SAY_WHAT_RUNS
from support.checks.locality import LOCAL_MEMORY_AND_DEVICES
from support.checks.quota import NO_QUOTA
from support.engine.world import World
from support.errors import DoesNotApply, NotRun
from support.matchers.checks import Satisfy
from support.subjects.audit.assertion import assert_of_nodes
from support.subjects.audit.confirmation import confirm
from support.subjects.audit.reader import Reader
from tests.audit.nodes import CONFIG, Node
from tests.standin import builders


def reading(quota=False, stopped=False, young=False, overlap=False, gone=False, name="db"):
    node = Node()
    if overlap:
        node.pod("web", cpus="0-1,4-11")
    if not gone:
        pod = node.pod(name, "4-5", started=999 if young else 100)
        if quota:
            node.cgroup_file(pod, "cpu.max", "1000 100000")
        if stopped:
            node.stop(pod)
    return node.reading()


def polled(*readings, check=NO_QUOTA, earlier=()):
    """Return the outcome, and the number of readings that it took."""
    left = [[each] for each in readings]
    tries = [each is readings[-1] for each in readings]
    return confirm(lambda: left.pop(0), Satisfy(check), tries, 40, earlier), len(readings) - len(left)


def test_an_old_offender_is_confirmed_by_the_second_reading():
    outcome, taken = polled(*(reading(quota=True) for _ in range(5)))
    assert (len(outcome.confirmed), taken) == (1, 2)


def test_the_reading_of_an_earlier_scenario_can_be_the_first_of_the_two():
    outcome, taken = polled(reading(quota=True), reading(quota=True), earlier=[reading(quota=True)])
    assert (len(outcome.confirmed), taken) == (1, 1)


@pytest.mark.parametrize(("last", "count"), [(False, 0), (True, 1)])
def test_the_kubelet_gets_until_the_deadline_to_clear_a_new_containers_cpus(last, count):
    readings = [reading(young=True, overlap=each) for each in (True, True, True, last)]
    outcome, taken = polled(*readings, check=EXCLUSIVE)
    assert (len(outcome.confirmed), taken) == (count, 4)


def test_what_no_reconciling_would_mend_is_confirmed_in_a_new_container_too():
    outcome, taken = polled(*(reading(young=True, quota=True) for _ in range(5)))
    assert (len(outcome.confirmed), taken) == (1, 2)


def test_pods_that_keep_coming_raise_no_alarm():
    readings = [reading(young=True, overlap=True, name=f"job-{number}") for number in range(4)]
    outcome, taken = polled(*readings, check=EXCLUSIVE)
    assert (outcome.confirmed, taken) == (set(), 2)


@pytest.mark.parametrize("first", [{"quota": True}, {"stopped": True}])
def test_a_container_that_restarts_is_judged_when_it_runs_again(first):
    outcome, _ = polled(reading(**first), reading(stopped=True), reading(quota=True, young=True))
    assert (len(outcome.confirmed), outcome.escaped) == (1, [])


def test_an_offender_is_not_cleared_by_staying_away():
    outcome, _ = polled(reading(quota=True), reading(stopped=True), reading(stopped=True))
    assert outcome.escaped[0].text.startswith("default/db/app on worker-1 has CPUs 4-5, and it has a quota")


@pytest.mark.parametrize("later", [{}, {"gone": True}], ids=["mended", "deleted"])
def test_an_offence_that_has_ended_ends_the_wait(later):
    outcome, taken = polled(reading(quota=True), reading(**later), reading(quota=True))
    assert (outcome.confirmed, outcome.escaped, taken) == (set(), [], 2)


@pytest.fixture
def world_of(monkeypatch):
    def build(*nodes):
        world = World(builders.run_on(builders.api_server(builders.node("worker-1"))), [])
        for number, node in enumerate(nodes, 1):
            name = node.object["metadata"]["name"] = f"worker-{number}"
            facts = {"kubelet": node.reading(), "cpus": SimpleNamespace(reconcile_deadline=0), "unchanged_since": None}
            world.candidates.append(SimpleNamespace(target=SimpleNamespace(name=name, node=node, **facts)))
        return world

    monkeypatch.setattr(Reader, "read", lambda self, target: target.node.reading())
    return build


def test_each_container_that_was_not_examined_is_named(world_of):
    node = Node()
    node.stop(node.pod("db", "4-5"))
    world = world_of(node)
    assert_of_nodes(world, NO_QUOTA)
    assert world.left_out == ["default/db/app on worker-1: it is not running (CrashLoopBackOff)"]


def test_none_examined_is_not_run(world_of):
    node = Node()
    node.stop(node.du)
    with pytest.raises(NotRun, match=r"no pinned container could be examined\. default/du/app on worker-1"):
        assert_of_nodes(world_of(node), NO_QUOTA)


def test_the_node_that_offends_is_the_one_in_the_picture(world_of):
    offender = Node(empty=True)
    offender.cgroup_file(offender.pod("db", "4-5"), "cpu.max", "1000 100000")
    world = world_of(Node(), offender)
    with pytest.raises(AssertionError, match="db/app on worker-2"):
        assert_of_nodes(world, NO_QUOTA)
    assert list(world.cpu_map.holders) == ["default/db/app"]


def test_a_node_without_a_finding_is_not_drawn(world_of):
    offender = Node()
    offender.cgroup_file(offender.du, "cpu.max", "1000 100000")
    with pytest.raises(AssertionError) as told:
        assert_of_nodes(world_of(Node(), offender), NO_QUOTA)
    assert "\n  worker-2\n" in str(told.value) and "worker-1" not in str(told.value)


def test_what_could_not_be_read_on_one_node_keeps_the_scenario_from_passing(world_of):
    hidden = Node()
    del hidden.threads[0]
    with pytest.raises(NotRun, match="not everything could be read: on worker-2, the host's threads are hidden"):
        assert_of_nodes(world_of(Node(), hidden), NO_HOST_THREAD)


def test_a_promise_that_nobody_made_does_not_apply(world_of):
    with pytest.raises(DoesNotApply, match="no node's topology and memory policies promise it"):
        assert_of_nodes(world_of(Node(memoryManagerPolicy="None")), LOCAL_MEMORY_AND_DEVICES)


def test_the_evidence_has_none_of_the_kubelets_files(world_of):
    node = Node()
    node.on_disk(maxPods=9, staticPodURLHeader={"Authorization": ["hunter2"]})
    world = world_of(node)
    with pytest.raises(AssertionError, match="maxPods") as failure:
        assert_of_nodes(world, FILES_SAY_WHAT_RUNS)
    evidence = world.attachments["reading-worker-1.txt"]()
    assert CONFIG in evidence and "hunter2" not in evidence + str(failure.value)
