from hypothesis import given
from hypothesis import strategies as st

from nodespec.ordering import KubeletForecast, choose, in_order
from support.kubelet.settings import KubeletSettings
from tests.command.work import ANY_STATIC, ANYTHING, FRESH, NO_POLICY, STATIC, STRICT, WHOLE, job, restarts


@given(st.lists(st.sampled_from([ANYTHING, NO_POLICY, STATIC, ANY_STATIC, WHOLE, STRICT]), max_size=20))
def test_each_configuration_that_cannot_be_avoided_costs_one_restart(wishes):
    jobs = [job(requirement) for requirement in wishes]
    unavoidable = sum(requirement in wishes for requirement in (STATIC, WHOLE, STRICT)) or int(ANY_STATIC in wishes)
    ordered = in_order(jobs, FRESH)
    assert len(ordered) == len(jobs)
    assert set(ordered) == set(jobs)
    assert restarts(ordered) == unavoidable


def test_what_fits_the_nodes_own_settings_goes_first_in_the_order_written():
    jobs = [job(STATIC), job(NO_POLICY), job(STATIC), job()]
    assert in_order(jobs, FRESH) == [jobs[1], jobs[3], jobs[0], jobs[2]]


def test_nothing_rides_on_an_unusual_reservation():
    jobs = [job(STATIC, reservation="a"), job(STATIC, reservation="b"), job(STATIC, reservation="a"), job(WHOLE)]
    assert in_order(jobs, FRESH) == [jobs[3], jobs[0], jobs[2], jobs[1]]


def test_a_job_that_the_kubelet_is_too_old_for_costs_no_restart():
    old = KubeletSettings(FRESH.original.config, (1, 30, 0))
    jobs = [job(STATIC), job(STRICT)]
    assert in_order(jobs, KubeletForecast(old, old)) == [jobs[1], jobs[0]]


def test_without_a_kubelet_to_ask_the_order_stays():
    jobs = [job(WHOLE), job(), job(WHOLE)]
    assert in_order(jobs, None) == jobs


def test_a_group_that_another_kubelet_serves_is_left_to_it():
    jobs = [job(STATIC), job(STATIC), job(WHOLE)]
    assert choose(jobs, FRESH, [FRESH.after(jobs[0])]) == jobs[2]


def test_when_every_group_is_served_the_biggest_is_split():
    jobs = [job(WHOLE), job(STATIC), job(STATIC)]
    assert choose(jobs, FRESH, [FRESH.after(jobs[0]), FRESH.after(jobs[1])]) == jobs[1]
