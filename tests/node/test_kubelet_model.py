"""The rules that the planner, the audit, the explorer and the lab share."""

from decimal import Decimal

import pytest

from support.kube.patches import merge_patch
from support.kube.selectors import unmet_terms
from support.kubelet.admission import left_by, out_of
from support.kubelet.schema import WHOLE, walk
from support.kubelet.settings import KubeletSettings


def test_a_map_in_a_patch_replaces_what_is_no_map():
    assert merge_patch({"a": "text", "b": [1]}, {"a": {"x": 1}, "b": {"x": 1}}) == {"a": {"x": 1}, "b": {"x": 1}}


@pytest.mark.parametrize(("keep_empty", "left"), [(False, {}), (True, {"old": {}, "new": {}})])
def test_an_empty_map_stays_only_on_request(keep_empty, left):
    assert merge_patch({"old": {"a": 1}}, {"old": {"a": None}, "new": {}}, keep_empty) == left


@pytest.mark.parametrize(("label", "matches"), [("1000", True), ("7", False), ("1_000", False), ("", False)])
def test_a_label_is_a_number_only_if_it_is_one_to_kubernetes(label, matches):
    terms = [{"matchExpressions": [{"key": "cores", "operator": "Gt", "values": ["7"]}]}]
    assert (unmet_terms(terms, {"metadata": {"name": "a", "labels": {"cores": label}}}) is None) == matches


def test_a_reservation_that_names_no_numa_node_is_on_the_first():
    settings = KubeletSettings({"reservedMemory": [{"limits": {"memory": "1Ki"}}]}, (1, 34, 0))
    assert [settings.reserved_memory(number, "memory") for number in (0, 1)] == [1024, 0]


def test_the_walk_tells_of_each_value_and_each_unknown_name():
    document = {"maxPods": "3", "port": None, "reservedMemory": [{"numaNod": 1}]}
    found = walk(document, lambda place, value, shape: (place, value, shape), lambda place, hint: (place, hint))
    assert (found["maxPods"], found["port"]) == ((("maxPods",), "3", WHOLE), None)
    place, hint = found["reservedMemory"][0]["numaNod"]
    assert place == ("reservedMemory", 0, "numaNod") and "numaNode" in hint


def pod(**requests):
    return {"spec": {"containers": [{"resources": {"requests": requests}}]}}


@pytest.mark.parametrize(
    ("others", "new", "short"),
    [
        ([pod(cpu="1")], pod(cpu="1"), None),
        ([pod(cpu="1")], pod(cpu="1001m"), "cpu"),
        ([pod(cpu="3")], pod(), None),
        ([pod(), pod()], pod(), "pods"),
    ],
)
def test_a_pod_is_out_of_what_it_needs_and_the_others_do_not_leave(others, new, short):
    assert out_of(new, left_by(others, {"cpu": Decimal(2), "pods": Decimal(2)})) == short
