"""The readings in recorded/ are of a lab node, with the faults that tests/faults/test_accounts.py makes."""

import lzma
import re
from dataclasses import replace
from pathlib import Path

import pytest

from support.checks.base import Cause
from support.checks.cgroup_values import AS_ALLOCATED
from support.node.cgroup_tree import CGROUP_TREE
from support.node.saved_reading import load
from support.subjects.audit.diagnosis import diagnose
from tests.faults.accounts import FAULTS

RECORDED = Path(__file__).with_name("recorded")


def recorded(name):
    return load(lzma.decompress((RECORDED / f"{name}.json.xz").read_bytes()).decode())


def test_a_healthy_node_has_no_finding_and_nothing_unread():
    findings, _, unread = diagnose(recorded("healthy"))
    assert findings == unread == []


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_the_cause_comes_first(fault):
    reading = recorded(fault.name)
    uids = {pod["metadata"]["name"]: uid for uid, pod in reading.pods_by_uid.items()}
    findings, _, _ = diagnose(replace(reading, only_pod=uids.get(fault.pod)))
    assert len(findings) == fault.findings
    assert re.search(fault.first, f"{findings[0].offender} {findings[0].evidence}")


def test_each_setting_from_a_container_upwards_is_judged():
    reading = recorded("healthy")
    tree, (du,) = CGROUP_TREE.of(reading.files), reading.victims
    own = reading.cgroup_of(du)
    no_settings = {"cgroup.type", "cgroup.subtree_control", "cpu.weight.nice"}
    for cgroup in (own, own.rpartition("/")[0], "/kubepods.slice"):
        files = tree.settings[cgroup]
        for name in files.keys() - no_settings:
            right, files[name] = files[name], "1" if name.startswith("cpuset") else "7"
            found = [each.offender for each in AS_ALLOCATED.observations(reading) if isinstance(each, Cause)]
            assert [each.partition(" of ")[0] for each in found] == [name]
            files[name] = right


@pytest.mark.parametrize("name", ["hugetlb.2MB.max", "hugetlb.2MB.rsvd.max"])
def test_a_pods_limit_on_huge_pages_that_was_lifted_is_found(name):
    reading = recorded("healthy")
    tree = CGROUP_TREE.of(reading.files)
    for container in reading.examined:
        files = tree.settings[reading.cgroup_of(container).rpartition("/")[0]]
        right, files[name] = files[name], "max"
        found = [each.offender for each in AS_ALLOCATED.observations(reading) if isinstance(each, Cause)]
        assert found == [f"{name} of the pod {container.name.rpartition('/')[0]}"]
        files[name] = right


def test_a_kubelet_that_limits_no_pods_reservations_is_healthy():
    reading = recorded("healthy")
    for files in CGROUP_TREE.of(reading.files).settings.values():
        files["hugetlb.2MB.rsvd.max"] = "max"
    assert diagnose(reading)[0] == []
