"""Which scenarios run on which release and configuration of Volcano."""

import json

import pytest

from support.errors import NotRun, SuiteError
from support.kube.kinds import CONFIG_MAP
from support.subjects.scheduling.kinds import QUEUE
from tests.standin.builders import api_server, node, pod

PLAIN = [["priority", "gang", "conformance", "predicates", "capacity"]]
HIERARCHY = [["priority", "gang", "predicates", {"name": "capacity", "enableHierarchy": True}]]


@pytest.fixture
def volcano(stage):
    def make(tiers=PLAIN, tag=":v1.14.4"):
        plugins = [{"plugins": [{"name": each} if isinstance(each, str) else each for each in tier]} for tier in tiers]
        text = json.dumps({"actions": "enqueue, allocate, preempt, reclaim", "tiers": plugins})
        scheduler = pod("scheduler", "n0", image=f"volcanosh/vc-scheduler{tag}", volumes=[{"configMap": {"name": "c"}}])
        scheduler["spec"]["containers"][0]["args"] = ["--scheduler-conf=/config/scheduler.conf"]
        controller = pod("controller", "n0", image=f"volcanosh/vc-controller-manager{tag}")
        config = CONFIG_MAP.manifest("c", data={"scheduler.conf": text})
        return stage(api_server(node("n1", disposable=True), scheduler, controller, config))

    return make


@pytest.mark.parametrize("case", ["SCH-03/1", "SCH-20/1", "SCH-22/1"])
@pytest.mark.parametrize("tag", [":v1.11.0", ":v1.13.3", ":v1.14.0-alpha.0", ":latest", "@sha256:abc"])
def test_no_queue_gets_a_share_that_could_stop_all_scheduling(volcano, case, tag):
    made = volcano(HIERARCHY, tag)
    with pytest.raises(NotRun, match="stops all scheduling"):
        made.play(case)
    assert not made.server.writes


@pytest.mark.parametrize(
    ("tiers", "tag", "case"),
    [
        (HIERARCHY, ":v1.14.0", "SCH-03/1"),
        (HIERARCHY, ":v1.15.1@sha256:abc", "SCH-03/1"),
        (HIERARCHY, ":v1.12.2", "SCH-04/1"),
        (PLAIN, ":v1.12.2", "SCH-03/1"),
        (PLAIN, ":v1.14.4", "SCH-21/2"),
        ([["priority", "gang"], [{"name": "drf", "enablePreemptable": False}, "predicates"]], ":v1.14.4", "SCH-21/2"),
        ([["priority", "drf", "predicates"]], ":v1.14.4", "SCH-21/2"),
        ([["priority", "gang"], ["drf", "predicates"]], ":v1.14.4", "SCH-21/1"),
    ],
)
def test_what_is_safe_and_promised_runs(volcano, tiers, tag, case):
    assert volcano(tiers, tag).plan(case).world.targets


@pytest.mark.parametrize(
    ("tiers", "case", "reason"),
    [
        ([["priority", "gang"], ["drf", "predicates"]], "SCH-21/2", "equal priority.* drf"),
        ([[{"name": "priority", "enablePreemptable": False}, "gang", "predicates"]], "SCH-21/2", "equal priority"),
        ([[{"name": "priority", "enablePreemptable": False}, "predicates"]], "SCH-21/1", "preempts nothing"),
        ([["priority", {"name": "predicates", "enablePredicate": False}]], "SCH-04/1", "enablePredicate off"),
    ],
)
def test_the_switches_of_plugins_are_read(volcano, tiers, case, reason):
    with pytest.raises(NotRun, match=reason):
        volcano(tiers).plan(case)


MADE = 'When a queue "q" is made with weight 3, deserving room for 2 pods\n'


def test_a_queues_share_is_read_anew(volcano):
    made = volcano().play(MADE + 'Then the queue "q" has weight 3 and deserves room for 2 pods', until="has weight")
    (queue,) = made.server.all(QUEUE)
    made.server.add(queue | {"spec": queue["spec"] | {"weight": 1}})
    with pytest.raises(AssertionError, match="has weight 1"):
        made.play()


def test_a_queue_goes_only_once_it_is_deleted(volcano):
    with pytest.raises(SuiteError, match='`the queue "q" is deleted`'):
        volcano().play(MADE + 'Then the queue "q" is gone')
    assert not volcano().play(MADE + 'And the queue "q" is deleted\nThen the queue "q" is gone').steps
