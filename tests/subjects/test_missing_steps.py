"""A step that lacks what an earlier one should have made is an error that names such a step."""

import re

import pytest

from support.errors import BadInput, SuiteError
from support.kube.storage import DEFAULT_CLASS
from support.subjects.volumes.kinds import CLAIM as CLAIM_KIND
from support.subjects.volumes.kinds import STORAGE_CLASS
from tests.standin.builders import api_server, node
from tests.subjects.stage import start_pods

CLASS = "Given a storage class\n"
CLAIM = CLASS + "And a claim of that class\n"
FEATURES = "Given an NFD master\nAnd a worker has published the fake features\n"
RULE = "When a rule object says:\n| label |\n| a=1 |\n"
EXCLUSION = "a storage class with delayed binding that allows every topology but one"


def leave_claims_pending(request):
    if (request.verb, request.kind) == ("create", CLAIM_KIND):
        request.body["status"] = {"phase": "Pending"}


@pytest.fixture
def play(stage):
    default = STORAGE_CLASS.manifest(
        "disks", metadata={"annotations": {DEFAULT_CLASS: "true"}, "creationTimestamp": "1"}, provisioner="disks"
    )
    server = start_pods(api_server(node("n1"), default))
    server.hooks.append(leave_claims_pending)
    return stage(server).play


@pytest.mark.parametrize(
    ("steps", "missing"),
    [
        ("Then each pod can write to its volume", "a storage class"),
        ("Then the provisioner deletes the volume", "a storage class"),
        ("Given a claim of that class", "a storage class"),
        (CLASS + "Then each pod can write to its volume", "a claim of that class"),
        (CLASS + "Then the new pod finds what the first one wrote", "a claim of that class"),
        (CLASS + "Then the provisioner deletes the volume", "a claim of that class"),
        (CLASS + "Then each volume is in the topology that its pod was steered to", "a pod with a claim of its own"),
        (CLAIM + "Then the pod can write to its volume", "a pod uses the claim"),
        (CLAIM + "Then the pod is unschedulable because of its volume", "a pod uses the claim"),
        (CLAIM + "Then the provisioner deletes the volume", "the claim is bound"),
        (CLAIM + "Then the volume can be used only from allowed topologies", "nodes in more topologies"),
        (CLAIM + "When a pod that insists on the excluded topology uses the claim", EXCLUSION),
        (CLAIM + "When a pod that prefers the excluded topology uses the claim", EXCLUSION),
        (CLAIM + "When a pod uses the claim\nThen the pod ran in an allowed topology", EXCLUSION),
        (CLAIM + "When a pod uses the claim\nThen the new pod finds what the first one wrote", "the pod is replaced"),
        ("Then no placeholder has been evicted", "no node has room"),
        ('Then "x" runs whole', 'a pod "x" is submitted'),
        ('Then the queue "x" is gone', 'a queue "x"'),
        ("Then the node is as it was before", "a rule object says:"),
        ("Then the node has gained no label", "a rule object says:"),
        ("Given an NFD master\n" + RULE + "Then the node has gained no label", "a worker has published"),
        (FEATURES + "Then the node has exactly those labels again", "the node has gained exactly:"),
        (FEATURES + "Then the node never lacked those labels meanwhile", "the node has gained exactly:"),
        (FEATURES + "Then NFD's annotation lists those taints", "the node has gained exactly:"),
        (FEATURES + "When that object is deleted", "a rule object says:"),
        (FEATURES + "When the worker is removed", "a worker runs once"),
        (FEATURES + "When the worker's pod is replaced", "a DaemonSet keeps"),
        ("Then the labels agree with what the node itself shows of its:\n| topic |\n| NUMA |", "a worker runs with"),
        ("Then that pod is scheduled there", "a pod is meant for the node"),
        ("Then the first pod is evicted, and the second runs on", "a pod is meant for the node"),
        ("Then the group lists exactly both nodes", "a group asks"),
        ("Then only the objects of the node that is gone are removed", "the garbage collector runs"),
        ('Then no zone shows "cpu"', "a topology updater"),
        ("Given the topology updater has started anew", "a topology updater"),
        ("Then the claim is released", "a pod runs with a claim for one device"),
    ],
)
def test_the_missing_step_is_named(play, steps, missing):
    with pytest.raises(SuiteError, match=f"no earlier step has .*`{re.escape(missing)}"):
        play(steps)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("Then the node has gained exactly:\n| label |", "nothing under its heading"),
        ("Then the node has gained exactly:\n| label |\n| |", "nothing under its heading"),
        ("Then the node has gained exactly:\n| lable |\n| a=1 |", "no column 'lable'; did you mean label"),
        ("When a rule object says:\n| lable |\n| a=1 |", "no column 'lable'; did you mean label"),
        ("When the rule object is edited to say:\n| lable |\n| a=1 |", "no column 'lable'"),
        ("When a third party publishes these labels for the node:\n| taint |\n| a |", "no column 'taint'"),
        ("When a worker runs with these custom rules:\n| label |\n| a=1 |", "needs the column 'folder'"),
        ("Then the labels agree with what the node itself shows of its:\n| topics |\n| NUMA |", "no column 'topics'"),
    ],
)
def test_a_table_that_says_nothing_is_refused_before_the_run(stage, step, message):
    made = stage(api_server(node("n1")))
    with pytest.raises(BadInput, match=message):
        made.plan(FEATURES + step)
    assert not made.server.writes


@pytest.mark.parametrize(
    ("row", "message"), [("| first | | its own name |", "needs a label"), ("| first | a=1 | its name |", "only by: ")]
)
def test_a_custom_rule_needs_a_label_and_a_way_to_name_the_node(play, row, message):
    with pytest.raises(SuiteError, match=message):
        play(f"When a worker runs with these custom rules:\n| folder | label | node named by |\n{row}")
