import pytest
from hamcrest import assert_that

from support.findings import Ledger, recording
from support.matchers import cpus
from support.matchers.base import Expectation, Finding
from support.workloads.matchers import was_refused_its_cpus
from tests.cpu.machines import among, app, container
from tests.matchers.failures import complaint, failure
from tests.standin.builders import pod

EVEN = Expectation(
    "even numbers",
    lambda numbers: [Finding("odd", f"{each} is odd") for each in numbers if each % 2],
    examined=lambda numbers: map(str, numbers),
)


def kinds(matcher, found):
    return [each.kind for each in matcher.judge(found).findings]


def test_nothing_examined_is_no_match():
    assert complaint([], EVEN) == "there was nothing to examine"


def test_a_complaint_in_plain_text_is_a_finding_too():
    assert Expectation("x", lambda _: ["no"]).judge(1).findings == (Finding("other", "no"),)


def test_the_ledger_counts_each_thing_once_however_often_a_step_polls():
    with recording(Ledger()) as ledger:
        for numbers in ([2], [2], [2, 4]):
            assert_that(numbers, EVEN)
    assert_that([6], EVEN)
    assert ledger.examined() == {"even numbers": ["2", "4"]}


def test_a_failure_has_the_findings_of_its_own_mismatch_alone():
    with recording(Ledger()) as ledger:
        earlier, message = failure([1], EVEN), failure([3, 5], EVEN)
    assert [each.text for each in ledger.findings_behind(message)] == ["3 is odd", "5 is odd"]
    assert ledger.findings_behind(f"{earlier}\nand something else") == []
    assert ledger.findings_behind("a bare assert") == []


def test_only_the_cpus_of_an_init_container_are_lost_to_it():
    pool = cpus.is_the_shared_pool(True, after_init=frozenset({3}))
    assert kinds(pool, among(container("app", set(range(12)) - {3}, pinned=False))) == ["lost-init-cpus"]
    assert kinds(pool, among(container("app", {0, 1, 2}, pinned=False))) == ["lost-cpus", "lost-init-cpus"]


def test_they_are_told_apart_under_a_strict_reservation_by_amount_too():
    pool = cpus.is_the_shared_pool(False, after_init=frozenset({3}))
    for lacks, kind in (({0, 3}, "lost-init-cpus"), ({0, 3, 4}, "wrong-cpus")):
        found = among(container("app", set(range(12)) - lacks, pinned=False), reserved_by_list=False)
        assert kinds(pool, found) == [kind]


def test_an_overlap_is_told_by_who_intrudes_and_whether_the_pool_is_empty():
    everything, alone = container("app", range(1, 12)), cpus.has_no_company()
    shared, pinned = container("web", range(1, 12), pinned=False), container("db", {4}, ours=False)
    assert kinds(alone, among(everything, shared, pinned)) == ["overlap-from-empty-pool", "pinned-overlap"]
    assert kinds(alone, among(container("app", {2}), shared)) == ["shared-overlap"]
    assert kinds(alone, app(2)) == []


@pytest.mark.parametrize(
    ("reason", "message", "counts"),
    [
        ("UnexpectedAdmissionError", "Allocate failed due to not enough cpus available to satisfy request", True),
        ("SMTAlignmentError", "", True),
        ("UnexpectedAdmissionError", "Allocate failed due to no healthy devices", False),
        ("OutOfcpu", "Node didn't have enough resource: cpu", False),
        ("NodeAffinity", "", False),
    ],
)
def test_only_the_cpu_managers_rejection_counts_as_one(reason, message, counts):
    rejected = pod("big", "worker-1") | {"status": {"phase": "Failed", "reason": reason, "message": message}}
    assert was_refused_its_cpus().matches(rejected) == counts
