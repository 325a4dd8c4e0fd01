"""The DRA CPU driver. The readings are of a lab node with v0.2.0, from which balloons has been removed.

du is guaranteed and has a claim from a template, and burst is burstable and has one by name. web and idle have none.
"""

import pytest

from tests.admission.machines import container as asking
from tests.platforms.judging import (
    assert_healthy,
    audited,
    edited,
    findings,
    forecast,
    pins,
    recorded,
    told,
    unread,
    with_cpuset,
)


def test_a_healthy_node_has_its_pinned_containers_and_no_finding():
    assert pins(recorded("dra")) == {"burst": ("1-2", ""), "du": ("3-4", "")}
    assert_healthy(recorded("dra"))


def test_the_audit_of_its_capture_passes(tmp_path):
    outcomes = audited(recorded("dra"), tmp_path)
    assert outcomes.keys() == {"passed", "not-run"}
    assert outcomes["passed"] == {f"AUDIT-{number:02}" for number in (1, 4, 6, 7, 8, 9, 10)}


def test_a_container_that_has_lost_its_cpus_and_one_without_a_claim_get_the_drivers_remedies(tmp_path):
    lost, unclaimed = findings(recorded("dra_lost"))
    assert lost.evidence == "is 0-11, and the record of the DRA CPU driver makes it 3-4"
    assert lost.remedy.startswith("restart the pod of the DRA CPU driver")
    assert (unclaimed.behaviour, unclaimed.offender) == ("AUDIT-04", "default/late/app")
    assert unclaimed.remedy.startswith("give it a resource claim")
    assert audited(recorded("dra_lost"), tmp_path)["failed"] >= {"AUDIT-01", "AUDIT-04", "AUDIT-09"}


@pytest.mark.parametrize("name", ["du", "burst", "web", "idle"])
@pytest.mark.parametrize("cpus", ["0", "0-11"])
def test_no_containers_cpuset_can_be_changed_unnoticed(name, cpus):
    found = [each for each in told(with_cpuset(recorded("dra"), name, cpus)) if each.startswith("AUDIT-09")]
    assert [each.partition(" is ")[0] for each in found] == [f"AUDIT-09 cpuset.cpus of default/{name}/app"]


@pytest.mark.parametrize("lost", ["dra-cpus", "dra-state"])
def test_without_one_of_its_records_nothing_fails_and_nothing_passes(lost):
    reading = edited(recorded("dra"), rf"{lost}\t.*\n", "")
    assert told(reading) == []
    assert any(each.startswith("it is not known which CPUs default/du/app should have") for each in unread(reading))


def test_fit_cannot_tell_of_whole_cpus_and_counts_what_shares(fit):
    assert fit(recorded("dra"), asking("app", 2))["detail"].endswith("the DRA CPU driver runs")
    answer = fit(recorded("dra"), {"name": "app", "resources": {"requests": {"cpu": "1"}}})
    assert (answer["copies"], answer["reason"]) == (7, "OutOfcpu"), answer


def test_the_forecast_works_and_does_not_advise_the_static_policy():
    assert forecast(recorded("dra")) == ("safe", "")
    verdict, reasons = forecast(recorded("dra"), cpuManagerPolicy="static", reservedSystemCPUs="0")
    assert verdict == "will-not-start" and reasons.endswith("it would undo the pins of the DRA CPU driver")
