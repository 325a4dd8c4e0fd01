"""Waiting for one object."""

import pytest
from hamcrest import has_entry

from support.deadlines import Wait
from support.kube.kinds import CONFIG_MAP
from tests.standin.builders import api_server, node, run_on

MAP = CONFIG_MAP.manifest("a", metadata={"namespace": "default"}, data={"b": "c"})


@pytest.fixture
def cluster():
    cluster = run_on(api_server(node("n1", disposable=True))).cluster
    cluster.seconds = lambda wait: 5 if wait is Wait.REQUEST else 0
    return cluster


def test_an_object_lingers_until_it_is_removed_whatever_takes_its_name(cluster):
    first = cluster.create(MAP)
    assert cluster.lingering(first, Wait.DELETION) == [first]
    cluster.remove(first)
    cluster.create(MAP)
    assert cluster.lingering(first, Wait.DELETION) == []


def test_an_expectation_returns_the_object_or_fails(cluster):
    made = cluster.create(MAP)
    assert cluster.expect(MAP, has_entry("data", {"b": "c"})) == made
    with pytest.raises(AssertionError):
        cluster.expect(MAP, has_entry("data", {}))
