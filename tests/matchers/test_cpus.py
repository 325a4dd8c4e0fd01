from dataclasses import replace

import pytest
from hypothesis import given

from support.matchers import cpus
from tests.cpu.machines import (
    ALTERNATING,
    FAR_SIBLINGS,
    HYBRID,
    MEMORY_ONLY_NODE,
    NO_SMT,
    among,
    app,
    container,
    machines_with_some_cpus,
)
from tests.matchers.failures import complaint, failure

ALL = set(range(12))
POOL = cpus.is_the_shared_pool(with_reserved=True)
STRICT_POOL = cpus.is_the_shared_pool(with_reserved=False)


def shared(own, **where):
    """Beside a container that has pinned CPUs 2 and 3."""
    return among(container("app", own, pinned=False), container("db", {2, 3}), **where)


def with_memory(*numa_nodes):
    return among(container("app", {6, 7}, memory_nodes=frozenset(numa_nodes)))


@pytest.mark.parametrize(
    ("matcher", "found"),
    [
        (cpus.is_pinned_to(3), app(1, 2, 3)),
        (cpus.has_no_company(), among(container("app", {2}), container("web", ALL - {2}, pinned=False))),
        (cpus.is_whole_cores(), app(2, 3, 8, 9)),
        (cpus.is_whole_cores(), app(1, 5, topology=FAR_SIBLINGS)),
        (cpus.is_whole_cores(), app(2, 3, 7, topology=HYBRID)),
        (cpus.is_whole_cores(), app(1, topology=NO_SMT)),
        (cpus.is_whole_cores(spare=1), app(1, 2, 3)),
        (cpus.is_one_thread_of_each_core(), app(1, 2, 4)),
        (cpus.is_one_thread_of_each_core(), app(1, 2, 3, topology=FAR_SIBLINGS)),
        (POOL, shared(ALL - {2, 3})),
        (POOL, shared(ALL - {2, 3, 9}, held_by_others=frozenset({9}))),
        (STRICT_POOL, shared(ALL - {0, 2, 3})),
        (STRICT_POOL, shared(ALL - {2, 3, 6}, reserved_by_list=False)),
        (cpus.is_on(frozenset({2, 3}), "as before"), app(2, 3)),
        (cpus.is_spread_evenly(), app(2, 3, 6, 7)),
        (cpus.is_spread_evenly(), app(2, 3, 6, 7, topology=MEMORY_ONLY_NODE)),
        (cpus.fills_a_numa_node(), app(2, 3, *range(6, 12))),
        (cpus.spans_numa_nodes(1), app(1, 3, 5, topology=ALTERNATING)),
        (cpus.spans_numa_nodes(2), app(5, 6)),
        (cpus.is_beside(app(6, 7)), app(10)),
        (cpus.has_memory_of(frozenset({1})), with_memory(1)),
    ],
)
def test_a_right_allocation_matches(matcher, found):
    assert matcher.matches(found)


@pytest.mark.parametrize(
    ("matcher", "found", "words"),
    [
        (cpus.is_pinned_to(1), app(2, 3), "CPUs 2-3; that is 2 CPUs"),
        (cpus.is_pinned_to(1), app(), "no CPU; that is 0 CPUs"),
        (cpus.is_pinned_to(2), app(0, 12), "CPUs 0,12; it has the offline CPU 12; it has the reserved CPU 0"),
        (
            cpus.is_pinned_to(2),
            among(container("app", {2, 3}, affinity={2})),
            "CPUs 2-3; the affinity of its processes is CPU 2",
        ),
        (
            cpus.has_no_company(),
            among(container("app", {2, 3}), container("db", {3, 4}), container("web", ALL, pinned=False)),
            "CPUs 2-3; db may run on CPU 3 too; web may run on CPUs 2-3 too",
        ),
        (
            cpus.is_whole_cores(spare=1),
            app(2, 3, topology=FAR_SIBLINGS),
            "CPUs 2-3; it shares a core between its CPU 2 and CPU 6; it shares a core between its CPU 3 and CPU 7",
        ),
        (cpus.is_one_thread_of_each_core(), app(1, 2, 3), "CPUs 1-3; CPUs 2-3 are threads of one core"),
        (POOL, shared(ALL), "CPUs 0-11; it has the pinned CPUs 2-3"),
        (POOL, shared(ALL - {0, 2, 3}), "CPUs 1,4-11; it lacks CPU 0, which no running container holds"),
        (STRICT_POOL, shared(ALL - {2, 3}), "CPUs 0-1,4-11; it has the reserved CPU 0"),
        (STRICT_POOL, shared(range(4, 12)), "CPUs 4-11; it lacks CPU 1, which no running container holds"),
        (
            STRICT_POOL,
            shared(ALL - {2, 3}, reserved_by_list=False),
            "CPUs 0-1,4-11; that leaves no CPU for a reservation of 1 CPU",
        ),
        (
            STRICT_POOL,
            shared(range(4, 12), reserved_by_list=False),
            "CPUs 4-11; that leaves CPUs 0-1 for a reservation of 1 CPU",
        ),
        (cpus.is_on(frozenset({2, 3}), "as before"), app(4, 5), "CPUs 4-5"),
        (cpus.is_spread_evenly(), app(2, 3), "CPUs 2-3; that is 2 from NUMA node 0 and 0 from NUMA node 1"),
        (
            cpus.fills_a_numa_node(),
            app(3, 4, 5, topology=MEMORY_ONLY_NODE),
            "CPUs 3-5; that is 1 from NUMA node 0 and 2 from NUMA node 2",
        ),
        (
            cpus.spans_numa_nodes(1),
            app(2, 3, topology=ALTERNATING),
            "CPUs 2-3; that is 1 from NUMA node 0 and 1 from NUMA node 1",
        ),
        (cpus.is_beside(app(6, 7)), app(2), "CPU 2; that is 1 from NUMA node 0 and 0 from NUMA node 1"),
        (cpus.is_beside(app(5, 6)), app(4, 7), "CPUs 4,7; that is 1 from NUMA node 0 and 1 from NUMA node 1"),
        (cpus.has_memory_of(frozenset({1})), with_memory(0, 1), "CPUs 6-7; it may use the memory of NUMA node 0-1"),
    ],
)
def test_a_wrong_allocation_is_told_with_what_was_found(matcher, found, words):
    assert complaint(found, matcher) == f"container app on worker-1 has {words}"


def test_a_failure_in_full():
    assert failure(among(container("app", {2, 3, 5}), container("db", {6, 7})), cpus.is_whole_cores()).splitlines() == [
        "Expected: CPUs that form whole physical cores",
        "     but: container app on worker-1 has CPUs 2-3,5; it shares a core between its CPU 5 and CPU 4",
        "",
        "  NUMA 0     0-1 [R .]    2-3 [A A]    4-5 [. A]",
        "  NUMA 1     6-7 [B B]    8-9 [. .]  10-11 [. .]",
        "  R reserved   A app   B db   . shared",
    ]


def test_an_affinity_may_name_cpus_that_are_not_plugged_in():
    assert POOL.matches(among(container("app", ALL, pinned=False, affinity=range(128))))


@given(machines_with_some_cpus())
def test_cores_are_whole_when_no_sibling_is_missing(case):
    topology, own = case
    siblings = {cpu: core.cpus for core in topology.cores for cpu in core.cpus}
    assert cpus.is_whole_cores().matches(app(*own, topology=topology)) == all(siblings[cpu] <= own for cpu in own)


@given(machines_with_some_cpus())
def test_the_shared_pool_is_off_by_no_cpu(case):
    topology, pinned = case

    def matches(own):
        return POOL.matches(among(container("app", own, pinned=False), container("db", pinned), topology=topology))

    assert matches(topology.online - pinned)
    assert not any(matches((topology.online - pinned) ^ {cpu}) for cpu in topology.online)


@pytest.mark.parametrize("matcher", [cpus.is_whole_cores(), cpus.has_no_company(), cpus.is_pinned_to(2)])
@pytest.mark.parametrize(("affinity", "within"), [({2}, True), ({2, 4}, False)])
def test_any_program_but_the_suites_own_may_bind_its_threads_within_its_cpus(matcher, affinity, within):
    own = among(container("app", {2, 3}, affinity=affinity))
    assert not matcher.matches(own)
    assert matcher.matches(replace(own, from_manifest=True)) == within
    assert matcher.matches(among(container("app", {2, 3}, affinity=affinity, ours=False))) == within
