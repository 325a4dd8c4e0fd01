"""A step that is reworded fails here, and not in the middle of an exploration."""

import pytest

from nodespec.explorer.failure import Symptom
from nodespec.explorer.phrases import Phrase, step_of
from support.workloads.hardware import RESERVATIONS

ARGUMENTS = {
    "policy": "static",
    "option": "full-pcpus-only",
    "reservation": min(RESERVATIONS),
    "topology_policy": "restricted",
    "scope": "pod",
    "memory_policy": "Static",
    "qos": "guaranteed",
    "table": "\n  | name | cpu |\n  | a1 | 1 CPU |",
    "name": "a1",
    "other": "a2",
    "amount": "1 CPU",
}


@pytest.mark.parametrize("phrase", Phrase)
def test_each_phrase_is_a_step_of_the_suite(phrase):
    assert step_of(phrase.line(**ARGUMENTS)).keyword == phrase.value.split()[0]


@pytest.mark.parametrize("amount", ["100m of CPU", "100m to 300m of CPU", "2 CPUs"])
def test_a_resize_takes_each_form_of_amount(amount):
    assert step_of(Phrase.RESIZE.line(name="a1", amount=amount)).needs


def test_a_symptom_is_the_same_for_any_container_and_for_either_shared_pool():
    assert Symptom.of(Phrase.POOL.line(name="a1"), []) == Symptom.of(Phrase.STRICT_POOL.line(name="b2"), [])
