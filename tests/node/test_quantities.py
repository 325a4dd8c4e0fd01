from decimal import Decimal

import pytest

from support.kube.requests import requested
from support.quantities import millis, seconds


def asks(cpu, **more):
    return {"resources": {"requests": {"cpu": cpu}}, **more}


def sidecar(cpu):
    return asks(cpu, restartPolicy="Always")


@pytest.mark.parametrize(("text", "value"), [("200m", 200), ("1.1", 1100), (2, 2000), ("100u", 1), ("0", 0)])
def test_millicpus_round_up(text, value):
    assert millis(text) == value


@pytest.mark.parametrize(("text", "value"), [("0s", 0), ("100ms", 0.1), ("1m30s", 90), ("1.5s", 1.5), ("100µs", 1e-4)])
def test_durations_as_go_prints_them(text, value):
    assert seconds(text) == pytest.approx(value)


SPECS = {
    "no requests": ({"containers": [{}, {"resources": {}}]}, "0"),
    "containers add up": ({"containers": [asks("100m"), asks("2")]}, "2.1"),
    "the largest init container": ({"initContainers": [asks("3"), asks("2")], "containers": [asks("1")]}, "3"),
    "a sidecar stays": ({"initContainers": [sidecar("1")], "containers": [asks("2")]}, "3"),
    "an init container after a sidecar": ({"initContainers": [sidecar("1"), asks("4")], "containers": [{}]}, "5"),
    "an init container before a sidecar": ({"initContainers": [asks("4"), sidecar("1")], "containers": [{}]}, "4"),
    "overhead": ({"containers": [asks("1")], "overhead": {"cpu": "250m"}}, "1.25"),
    "the pod's own request": (asks("4", containers=[asks("1")], overhead={"cpu": "250m"}), "4.25"),
    "a pod's request of memory": ({"resources": {"requests": {"memory": "1Gi"}}, "containers": [asks("1")]}, "1"),
}


@pytest.mark.parametrize("case", SPECS)
def test_what_the_scheduler_counts(case):
    spec, cpus = SPECS[case]
    assert requested({"spec": spec}, "cpu") == Decimal(cpus)


@pytest.mark.parametrize(
    ("asked", "allocated", "reason", "counted"),
    [
        ("1", "2", None, "2"),
        ("3", "2", "Deferred", "3"),
        ("3", "2", "Infeasible", "2"),
        ("1500m", "2", "Infeasible", "2"),
    ],
)
def test_during_a_resize_what_is_allocated_counts(asked, allocated, reason, counted):
    status = {
        "containerStatuses": [{"name": "app", "allocatedResources": {"cpu": allocated}}],
        "conditions": [{"type": "PodResizePending", "reason": reason}] if reason else [],
    }
    assert requested({"spec": {"containers": [asks(asked, name="app")]}, "status": status}, "cpu") == Decimal(counted)
