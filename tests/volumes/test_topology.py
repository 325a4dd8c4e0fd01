from typing import Any

import pytest
from hamcrest import assert_that

from support.kube.kinds import Object
from support.subjects.volumes.matchers import is_in, lies_within
from support.subjects.volumes.topology import AccessibleTopology, VolumeTopology, admits, by_topology

KEYS = ["zone", "rack"]


def node(name: str, **labels: str) -> Object:
    return {"metadata": {"name": name, "labels": labels}}


def volume(*terms: dict[str, list[str]]) -> Object:
    selectors = [
        {"matchExpressions": [{"key": key, "operator": "In", "values": values} for key, values in term.items()]}
        for term in terms
    ]
    return with_terms(selectors)


def with_terms(terms: list[Any]) -> Object:
    spec = {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}} if terms else {}
    return {"metadata": {"name": "pv"}, "spec": spec}


def place(zone: str, rack: str) -> VolumeTopology:
    return VolumeTopology((("rack", rack), ("zone", zone)))


NODES = [node("c", zone="b", rack="1"), node("b", zone="a", rack="2"), node("a", zone="a", rack="1"), node("bare")]


def test_topologies_come_in_one_order_and_leave_out_nodes_that_lack_a_key() -> None:
    expected = [(place("a", "1"), ["a"]), (place("b", "1"), ["c"]), (place("a", "2"), ["b"])]
    assert list(by_topology(NODES, KEYS).items()) == expected
    assert list(by_topology(reversed(NODES), KEYS[::-1]).items()) == expected


@pytest.mark.parametrize(
    ("key", "operator", "values", "admitted"),
    [
        ("rack", "In", ["1", "2"], True),
        ("rack", "NotIn", ["2"], False),
        ("row", "NotIn", ["2"], True),
        ("rack", "Exists", [], True),
        ("rack", "DoesNotExist", [], False),
        ("rack", "Gt", ["1"], True),
        ("rack", "Lt", ["2"], False),
        ("zone", "Gt", ["1"], False),
    ],
)
def test_each_operator_of_an_affinity(key: str, operator: str, values: list[str], admitted: bool) -> None:
    term = {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}
    assert admits(with_terms([term]), node("b", zone="a", rack="2")) is admitted


def test_an_affinity_can_name_a_node() -> None:
    named = with_terms([{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["b"]}]}])
    assert AccessibleTopology.of(named, NODES, KEYS).topologies == {place("a", "2")}


@pytest.mark.parametrize(
    ("found", "complaint"),
    [
        (volume({"zone": ["a"]}), "does not allow rack=2,zone=a"),
        (volume(), "does not allow rack=1,zone=b and rack=2,zone=a"),
        (volume({"zone": ["a"], "rack": ["1"]}, {"zone": ["b"]}), "does not allow rack=1,zone=b"),
        (volume({"zone": ["a", "empty"], "rack": ["1"]}), "names zone=empty"),
        (volume({"other": ["x"]}), "admits no node"),
    ],
)
def test_a_volume_must_keep_to_the_allowed_topologies_in_every_key(found: Object, complaint: str) -> None:
    with pytest.raises(AssertionError, match=complaint):
        assert_that(AccessibleTopology.of(found, NODES, KEYS), lies_within([place("a", "1")]))


def test_a_volume_in_an_allowed_topology_is_accepted() -> None:
    assert_that(
        AccessibleTopology.of(volume({"zone": ["a"], "rack": ["1"]}), NODES, KEYS), lies_within([place("a", "1")])
    )


def test_a_volume_may_span_only_as_many_topologies_as_the_driver_takes() -> None:
    reach = AccessibleTopology.of(volume({"zone": ["a"]}), NODES, KEYS)
    assert is_in(place("a", "1"), most=2).matches(reach)
    assert not is_in(place("a", "1"), most=1).matches(reach)
    assert not is_in(place("b", "1"), most=2).matches(reach)
