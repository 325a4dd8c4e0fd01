"""Which readings a Then compares, whoever has written the When."""

from types import SimpleNamespace

import pytest
from behave.model import Status, Step

from support.engine.world import World
from support.errors import SuiteError
from support.run.session import timeline_of
from support.workloads.containers import Workloads
from tests.cpu.machines import container, node
from tests.standin import builders

APP = SimpleNamespace(name="app", workload=SimpleNamespace(request=SimpleNamespace(is_users=False)))


class Play:
    """A scenario on a node where the container has CPU n during step n."""

    def __init__(self, *keywords):
        self.steps = [Step("f", 1, keyword, keyword, "x") for keyword in keywords]
        self.readings = 0
        world = World(builders.run_on(builders.api_server(builders.node("worker-1"))), [], timeline_of(self.steps))
        target = SimpleNamespace(
            cpus=SimpleNamespace(snapshot=self.read, settle=lambda: None), inspector=SimpleNamespace(kubelet_log=str)
        )
        world.candidates = [SimpleNamespace(target=target, capacity=SimpleNamespace(held_by_others=frozenset()))]
        self.world, self.workloads = world, Workloads(world)

    def read(self):
        self.readings += 1
        return node(container("app", {self.world.timeline.now}))

    def at(self, number):
        for step in self.steps[:number]:
            step.status = Status.passed
        return self.workloads


def test_a_reading_does_not_outlast_a_when_that_knows_nothing_of_it():
    play = Play("given", "then", "when", "then")
    play.at(0).snapshot()
    play.at(1).snapshot()
    assert (play.at(3).before(APP).cpus, play.at(3).allocation(APP).cpus) == ({1}, {3})


def test_one_reading_serves_a_row_of_thens():
    play = Play("when", "then", "then")
    play.at(1).snapshot()
    play.at(2).snapshot()
    assert play.readings == 1


def test_before_is_before_the_first_of_several_whens():
    play = Play("given", "when", "when", "then")
    play.at(0).snapshot()
    play.at(2).remember()
    assert play.at(3).before(APP).cpus == {0}


def test_a_when_may_take_the_reading_itself():
    play = Play("given", "when", "then")
    play.at(0).snapshot()
    play.at(1).remember()
    assert play.at(2).before(APP).cpus == {1}


def test_a_container_that_a_when_made_is_compared_with_its_start():
    play = Play("when", "when", "then")
    play.at(0).snapshot()
    assert play.at(2).before(APP).cpus == {0}


def test_with_no_action_in_between_there_is_nothing_to_compare():
    play = Play("when", "then")
    play.at(0).snapshot()
    with pytest.raises(SuiteError, match="no step has done anything since container app was first seen"):
        play.at(1).before(APP)


def test_a_then_without_its_pod_is_an_error():
    workloads = Play("then").workloads
    for ask in (lambda: workloads.newest, workloads.init_cpus, lambda: workloads.delete("guaranteed")):
        with pytest.raises(SuiteError, match="no earlier step has made"):
            ask()
