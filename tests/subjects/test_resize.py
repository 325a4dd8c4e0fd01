"""What a pod's status says of a resize."""

import pytest

from support.subjects.resize.resizing import DEFERRED, DONE, INFEASIBLE, WAITING, answer_in

OLD = {"requests": {"cpu": "1", "memory": "100Mi"}, "limits": {"cpu": "1", "memory": "100Mi"}}
NEW = {"requests": {"cpu": "2000m", "memory": "104857600"}, "limits": {"cpu": "2000m", "memory": "104857600"}}
GROWN = {"requests": {"cpu": "2", "memory": "100Mi"}, "limits": {"cpu": "2", "memory": "100Mi"}}


def condition(kind, reason=None):
    return {"conditions": [{"type": kind, "status": "True", "reason": reason}]}


@pytest.mark.parametrize(
    ("container", "status", "answer"),
    [
        ({"resources": OLD}, {}, WAITING),
        ({"resources": GROWN}, {}, DONE),
        ({"resources": OLD, "allocatedResources": GROWN["requests"]}, {}, WAITING),
        ({"resources": GROWN}, condition("PodResizeInProgress"), WAITING),
        ({"resources": OLD}, condition("PodResizePending", "Deferred"), DEFERRED),
        ({"resources": OLD}, condition("PodResizePending", "Infeasible"), INFEASIBLE),
        ({"resources": OLD}, {"resize": "Infeasible"}, INFEASIBLE),
        ({"resources": GROWN}, {"resize": "InProgress"}, WAITING),
        ({}, {}, WAITING),
    ],
)
def test_a_resize_is_done_only_once_the_kubelet_has_applied_it(container, status, answer):
    pod = {"status": status | {"containerStatuses": [{"name": "app"} | container]}}
    assert answer_in(pod, "app", NEW)[0] == answer
