import pytest

from support.checks.checkpointed_cpus import AS_CHECKPOINTED
from support.checks.exclusive import EXCLUSIVE
from support.checks.quota import NO_QUOTA
from support.checks.whole_cores import WHOLE_CORES_ONLY
from support.cpu.allocation import Quota
from support.matchers.checks import Satisfy
from tests.cpu.machines import container, node
from tests.matchers.failures import complaint, failure

QUOTA = Quota(200000, 100000, "/pod")
MATCHERS = [
    Satisfy(EXCLUSIVE),
    Satisfy(AS_CHECKPOINTED),
    Satisfy(NO_QUOTA),
    Satisfy(WHOLE_CORES_ONLY),
]


def theirs(cpus, name="db", **more):
    return container(name, cpus, ours=False, **more)


@pytest.mark.parametrize("matcher", MATCHERS)
def test_a_pod_may_pin_its_own_threads(matcher):
    assert matcher.matches([node(theirs({2, 3}, checkpointed={2, 3}, affinity={3}))])


@pytest.mark.parametrize("matcher", MATCHERS)
def test_only_other_peoples_pinned_containers_are_audited(matcher):
    others = (container("ours", {0}, quota=QUOTA), theirs({0}, pinned=False, quota=QUOTA))
    assert matcher.matches([node(*others, theirs({2, 3}, checkpointed={2, 3}))])
    assert complaint([node(*others)], matcher) == "there was nothing to examine"
    assert not matcher.matches([node(theirs({0}, quota=QUOTA))])


@pytest.mark.parametrize(
    ("matcher", "offender", "words"),
    [
        (Satisfy(AS_CHECKPOINTED), theirs({2}), "the kubelet's checkpoint gives it no CPU"),
        (Satisfy(AS_CHECKPOINTED), theirs({2}, checkpointed={4}), "the kubelet's checkpoint gives it CPU 4"),
        (
            Satisfy(AS_CHECKPOINTED),
            theirs({2}, checkpointed={2}, affinity={2, 5}),
            "its processes may run on CPU 5",
        ),
        (Satisfy(WHOLE_CORES_ONLY), theirs({2}), "it shares a core between its CPU 2 and CPU 3"),
        (
            Satisfy(NO_QUOTA),
            theirs({2}, pod_quota=QUOTA),
            "its pod has a quota of 200000 µs in each 100000 µs, set in /pod",
        ),
    ],
)
def test_an_offence_is_told(matcher, offender, words):
    told, remedy = complaint([node(offender)], matcher).split(". Remedy: ")
    assert told == f"db on worker-1 has CPU 2, and {words}"
    assert "recreate the pod" in remedy


def test_every_offender_is_named_and_only_their_nodes_are_drawn():
    nodes = [node(theirs({2, 3})), node(theirs({0, 1}), theirs({1}, "cache"), name="worker-2")]
    lines = failure(nodes, Satisfy(EXCLUSIVE)).splitlines()
    assert [line.partition(". Remedy")[0] for line in lines] == [
        "Expected: pinned containers that have no CPU that is shared, reserved or offline",
        "     but: db on worker-2 has CPUs 0-1, and it has the reserved CPU 0, and cache may run on CPU 1 too",
        "          cache on worker-2 has CPU 1, and db may run on CPU 1 too",
        "",
        "  worker-2",
        "  NUMA 0   0-1 [RA AB]    2-3 [. .]    4-5 [. .]",
        "  NUMA 1     6-7 [. .]    8-9 [. .]  10-11 [. .]",
        "  R reserved   A db   B cache   . shared",
    ]
