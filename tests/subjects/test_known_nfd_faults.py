"""The known faults of NFD's labels and zones, judged on the failures that the steps and matchers really give."""

from types import SimpleNamespace

import pytest
from hamcrest import assert_that

from support.catalog import known_faults
from support.engine.known_faults import judge
from support.findings import Ledger, recording
from support.report.model import FindingRecord, Result, StepRecord
from support.subjects.topology_updater.matchers import has_fallen
from tests.matchers.test_zones import published
from tests.subjects.machines import machine
from tests.subjects.test_nfd import HARDWARE, TRUE_LABELS, F, audit

AGREE = "the labels agree with what the node itself shows of its:"
KERNEL_PARTS = (
    f"Given the nodes that an installed NFD labels\nThen {AGREE}\n| topic |\n| major and minor kernel version |"
)
NUMA_ONLY = {F + "memory-numa": "true"}


def judged(case, step, check, **versions):
    with recording(Ledger()) as ledger, pytest.raises(AssertionError) as failure:
        check()
    reason = str(failure.value)
    findings = [FindingRecord(kind=each.kind, text=each.text) for each in ledger.findings_behind(reason)]
    steps = [StepRecord(keyword="Then", text=step, status="failed")]
    behaviour, number = case.split("/")
    result = Result(id=behaviour, case=number, name="", outcome="failed", reason=reason, steps=steps, findings=findings)
    judge(result, versions, known=known_faults())
    return result


def result_of(stage, case, script, *nodes):
    """Each node is its labels and its machine."""
    made = audit(stage, [labels for labels, _ in nodes])
    for target in made.run.targets:
        target.inspector = SimpleNamespace(read=lambda *_, files=nodes[int(target.name[1:]) - 1][1]: files)
    return judged(case, AGREE, lambda: made.play(script), nfd="v0.20.1")


def outcome_of(*arguments):
    return result_of(*arguments).outcome


@pytest.mark.parametrize(
    ("kernel", "labels", "outcome"),
    [
        ("6.12.117+deb13-cloud-amd64", {}, "known-fault"),
        ("6.6.85.1-2.azl3", {}, "known-fault"),
        ("6.6.52_1", {}, "known-fault"),
        ("6.6.85.1-2.azl3", {F + "kernel-version.major": "5"}, "failed"),
        ("6.6.56+", {}, "failed"),
        ("6.1.0-9-amd64", {}, "failed"),
        ("5.14.0-427.13.1.el9_4.x86_64+rt", {}, "failed"),
    ],
)
def test_missing_version_parts_are_excused_only_on_a_kernel_that_nfd_cannot_parse(stage, kernel, labels, outcome):
    assert outcome_of(stage, "NFD-23/2", KERNEL_PARTS, (labels, machine(kernel))) == outcome


@pytest.mark.parametrize(
    ("labels", "offline_cpu", "outcome"),
    [
        (NUMA_ONLY, True, "known-fault"),
        (NUMA_ONLY, False, "failed"),
        ({}, True, "failed"),
        (NUMA_ONLY | {F + "cpu-hardware_multithreading": "false"}, True, "failed"),
    ],
)
def test_a_missing_multithreading_label_is_excused_only_alone_and_by_an_offline_cpu(
    stage, labels, offline_cpu, outcome
):
    assert outcome_of(stage, "NFD-23/1", HARDWARE, (labels, machine(offline_cpu=offline_cpu))) == outcome


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("other", "outcome"),
    [(TRUE_LABELS, "known-fault"), (NUMA_ONLY, "failed"), (TRUE_LABELS | {F + "memory-numa": "false"}, "failed")],
)
def test_a_known_fault_on_one_node_hides_nothing_on_another(stage, order, other, outcome):
    nodes = [(NUMA_ONLY, machine(offline_cpu=True)), (other, machine())]
    assert outcome_of(stage, "NFD-23/1", HARDWARE, *nodes[::order]) == outcome


def test_a_known_fault_that_the_audit_finds_fails_with_a_hint(stage):
    result = result_of(stage, "AUDIT-03/1", HARDWARE, (NUMA_ONLY, machine(offline_cpu=True)))
    assert result.outcome == "failed"
    assert "Hint: NFD says nothing of multithreading on a node with an offline CPU" in result.reason


@pytest.mark.parametrize(
    ("case", "step", "fall", "now", "hinted"),
    [
        ("NRT-20/1", "the available CPUs fall by those that are pinned", 1, (6, 5, 5), True),
        ("NRT-20/1", "the available CPUs fall by those that are pinned", 1, (6, 5, 3), False),
        ("NRT-21/1", "the available CPUs are as they were before", 0, (6, 5, 4), True),
        ("NRT-21/1", "the available CPUs are as they were before", 0, (6, 5, 6), False),
    ],
)
def test_a_zones_fault_is_hinted_at_only_if_the_figure_is_off_in_its_direction(case, step, fall, now, hinted):
    matcher = has_fallen(published((6, 5, 5)), "cpu", {"node-0": fall})
    result = judged(case, step, lambda: assert_that(published(now), matcher), nfd="v0.17.3", kubelet="v1.31.4")
    assert (result.outcome, "Hint: " in result.reason) == ("failed", hinted)
