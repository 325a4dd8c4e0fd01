from random import Random

from hypothesis import given
from hypothesis import strategies as st

from nodespec.explorer.coverage import Coverage
from nodespec.explorer.failure import Failure, Symptom
from nodespec.explorer.generation import Generator
from nodespec.explorer.shrinking import shrink
from nodespec.explorer.trial import APP, Start
from tests.explorer.test_generation import MACHINE


def drawn(seed):
    generator = Generator(MACHINE, Random(seed), Coverage())
    return generator.trial(generator.configuration(), running=False, restart=None)


def failure_of(trial):
    return Failure(trial, (), Symptom("a step", frozenset(), "", ""), running=False)


@given(st.integers(), st.data())
def test_what_the_bug_needs_stays_and_the_other_settings_go(seed, data):
    trial = drawn(seed)
    needed = data.draw(st.sets(st.sampled_from(sorted(trial.traits)), max_size=3))

    def again(smaller):
        assert all(each.rows[-1].kind == APP for each in smaller.operations if isinstance(each, Start))
        return failure_of(smaller) if needed <= smaller.traits else None

    shrunk = shrink(failure_of(trial), again, lambda: True, settings_too=True).trial
    assert needed <= shrunk.traits
    assert shrunk.configuration.options <= needed
    assert len(shrunk.operations) <= 2 * len(needed) + 2


@given(st.integers())
def test_no_trial_is_tried_twice_and_haste_leaves_the_settings_alone(seed):
    trial, tried = drawn(seed), []
    shrink(failure_of(trial), tried.append, lambda: True, settings_too=False)
    assert len(set(tried)) == len(tried)
    assert {each.configuration for each in tried} <= {trial.configuration}
