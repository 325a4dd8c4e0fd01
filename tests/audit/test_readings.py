"""How often an audit reads a node, and when it must not use an earlier reading."""

import pytest

from support.checks.quota import NO_QUOTA
from support.engine.executor import Executor
from support.engine.needs import EVERY_NODE
from support.engine.scenario import Scenario, Step
from support.kube.kinds import NODE, POD
from support.subjects.audit.assertion import assert_of_nodes
from support.subjects.audit.needs import OtherPeoplesPinnedPods
from tests.audit.audits import QUICK, audit, damaged
from tests.audit.nodes import Node
from tests.standin.builders import run_on
from tests.standin.live_nodes import named, read_from, server_of


@pytest.fixture
def serve(monkeypatch):
    def start(node):
        nodes = {"worker-1": named("worker-1", node)}
        server = server_of(nodes)
        return server, run_on(server, isolated="all", timeout_scale=1), read_from(nodes, monkeypatch.setattr)[0]

    return start


def test_a_healthy_node_is_read_twice(serve):
    server, run, readings = serve(Node())
    assert {each.outcome for each in audit(run).values()} == {"passed"}
    lists = [each for each in server.requests if each.kind == POD and "nodeName" in str(each.query)]
    gets = [each.subresource for each in server.requests if (each.verb, each.kind) == ("get", NODE)]
    assert (readings["worker-1"], len(lists), gets) == (2, 3, [None, "proxy/configz"])


def test_a_second_sample_confirms_all_that_the_first_has_found(serve):
    _, run, readings = serve(damaged())
    assert audit(run)["AUDIT-10/1"].outcome == "failed"
    assert readings["worker-1"] <= 4


def test_after_a_users_scenario_the_node_is_read_again(serve):
    _, run, _ = serve(node := Node(**QUICK))
    assert audit(run)["AUDIT-02/1"].outcome == "passed"
    steps = [
        Step("Given", "pinned pods", lambda world: None, [EVERY_NODE, OtherPeoplesPinnedPods()]),
        Step("Then", "no quota", lambda world: assert_of_nodes(world, NO_QUOTA)),
        Step("When", "one is set", lambda world: node.cgroup_file(node.du, "cpu.max", "1000 100000")),
        Step("Then", "no quota", lambda world: assert_of_nodes(world, NO_QUOTA)),
    ]
    result = Executor(run).execute(Scenario("MINE-01", "Mine", steps))
    assert [each.status for each in result.steps] == ["passed", "passed", "passed", "failed"]
    node.cgroup_file(node.du, "cpu.max", "max 100000")
    assert audit(run)["AUDIT-02/1"].outcome == "passed"
