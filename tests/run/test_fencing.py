"""A run that has lost its lease writes nothing more."""

import time
from datetime import timedelta

import pytest

from support.cluster import leases
from support.errors import SuiteError
from support.kube.kinds import LEASE, NODE
from support.node.record import erase, record_change, record_of
from tests.standin.builders import api_server, node, workspace_on


@pytest.fixture
def server():
    return api_server(node("worker-1"))


@pytest.fixture
def sleeper(server, monkeypatch):
    """A run whose laptop has slept for ten minutes, which its monotonic clock has not counted."""
    workspace = workspace_on(server)
    workspace.leases.acquire("node worker-1")
    awake = time.time() + 600
    monkeypatch.setattr(leases.time, "time", lambda: awake)
    server.clock_ahead = timedelta(minutes=10)
    yield workspace
    workspace.leases.release()


def test_a_run_whose_node_was_taken_writes_nothing(server, sleeper):
    workspace_on(server).leases.acquire("node worker-1")
    server.requests.clear()
    with pytest.raises(leases.LeaseLost, match="lost its lease on node worker-1"):
        record_change(sleeper.cluster, server.all(NODE)[0], sleeper.id, nfd_master=True)
    sleeper.leases.release()
    assert server.writes == []


def test_nor_does_one_that_was_cleaned_up_after(server, sleeper):
    server.cluster().delete(server.all(LEASE)[0])
    server.requests.clear()
    with pytest.raises(leases.LeaseLost):
        sleeper.open()
    assert server.writes == []


def test_a_lease_that_nobody_took_is_renewed_before_the_write(server, sleeper):
    server.requests.clear()
    record_change(sleeper.cluster, server.all(NODE)[0], sleeper.id, nfd_master=True)
    assert [each.kind for each in server.writes] == [LEASE, NODE]


def test_another_runs_record_is_neither_amended_nor_erased(server):
    cluster, (worker,) = server.cluster(), server.all(NODE)
    record_change(cluster, worker, "first", taints=["a"])
    (as_first_left_it,) = server.all(NODE)
    erase(cluster, as_first_left_it)
    record_change(cluster, worker, "second", taints=["b"])
    with pytest.raises(SuiteError, match="bears the changes of run second"):
        record_change(cluster, worker, "first", taints=["a"])
    erase(cluster, as_first_left_it)
    assert record_of(server.all(NODE)[0]).taints == ["b"]
