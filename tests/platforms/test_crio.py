"""CRI-O's high-performance annotations. The readings are of a lab node with 1.34.11, whose shared_cpuset is CPU 1.

du has no quota, load balancing or interrupts. mixed has the shared CPU, and keeper is for housekeeping.
both has the shared CPU, and no quota or load balancing.
"""

import re
from dataclasses import replace

import pytest

from support.checks.base import Cause
from support.checks.interrupt_time import NO_INTERRUPT_TIME
from support.checks.interrupts import NO_INTERRUPT
from support.node.pinners import PINNERS
from support.subjects.audit.diagnosis import diagnose
from tests.admission.machines import container as asking
from tests.audit.nodes import Node, causes
from tests.bundles.sources import sosreport
from tests.bundles.test_copies import reading_of as stored
from tests.node.readings import constructed_v2
from tests.platforms.judging import (
    annotate,
    assert_healthy,
    audited,
    container,
    edited,
    findings,
    forecast,
    give,
    on_crio,
    pins,
    probed,
    recorded,
    told,
    unread,
    with_cpuset,
)


def test_a_healthy_node_has_its_pinned_containers_and_no_finding():
    cpus = {"both": ("10-11", "1"), "du": ("2-3", ""), "keeper": ("6-9", ""), "mixed": ("4-5", "1")}
    assert pins(recorded("crio")) == cpus
    assert_healthy(recorded("crio"))


def test_the_audit_of_its_capture_passes_and_fit_and_the_forecast_answer(tmp_path, fit):
    outcomes = audited(recorded("crio"), tmp_path)
    assert outcomes.keys() == {"passed", "not-run"}
    assert outcomes["passed"] == {f"AUDIT-{number:02}" for number in (1, 2, 4, 6, 7, 8, 9, 10)}
    assert fit(recorded("crio"), asking("app", 2))["copies"] == 1
    assert forecast(recorded("crio")) == ("safe", "")


def test_annotations_that_crio_has_dropped_are_found_without_a_promise_of_isolation(tmp_path):
    shared, balanced, interrupt = findings(recorded("crio_ignored"))
    for found, annotation in ((shared, "cpu-shared.crio.io"), (balanced, "cpu-load-balancing.crio.io")):
        assert found.offender == f"{annotation} of default/ignored/app"
        assert f"has {annotation} in its allowed_annotations" in found.remedy
    assert (interrupt.victims, interrupt.evidence[:13]) == (["default/keeper/app"], "goes to CPU 8")
    assert audited(recorded("crio_ignored"), tmp_path)["failed"] == {"AUDIT-09"}


def test_housekeeping_leaves_interrupts_on_the_first_core_only():
    def on_keeper(name):
        found = NO_INTERRUPT.observations(recorded(name))
        return [it.evidence for it in found if isinstance(it, Cause) and "default/keeper/app" in it.victims]

    assert next(each for each in recorded("crio").interrupts if each.id == "24").effective == {6}
    assert (on_keeper("crio"), on_keeper("crio_ignored")) == ([], ["goes to CPU 8"])


def test_their_time_there_is_no_loss():
    node = Node()
    node.interrupt(30, "eth0-rx-1", "2", rate=5000)
    node.spent[2]["irq"] = 0.2
    assert causes(NO_INTERRUPT_TIME, node)
    annotate(on_crio(node.du), {"irq-load-balancing.crio.io": "housekeeping"})
    assert_healthy(node)


@pytest.mark.parametrize(("mask", "remedy"), [("fff", "allowed_annotations"), ("ff3", "smp_affinity_list")])
def test_the_default_affinity_tells_whether_crio_or_irqbalance_has_left_an_interrupt(mask, remedy):
    node = Node()
    node.files["/proc/irq/default_smp_affinity"] = mask
    node.interrupt(30, "eth0-rx-1", "2")
    annotate(on_crio(node.du), {"irq-load-balancing.crio.io/app": "disable"})
    (found,) = findings(node)
    assert remedy in found.remedy


@pytest.mark.parametrize(("name", "cpus"), [("mixed", "0-1,4-5"), ("mixed", "1-5"), ("du", "1-3"), ("web", "0-1,4")])
def test_only_the_shared_cpuset_is_excused_and_only_where_it_was_asked_for(name, cpus):
    found = told(with_cpuset(recorded("crio"), name, cpus))
    assert any(each.startswith(f"AUDIT-09 cpuset.cpus of default/{name}/app is {cpus},") for each in found)


def test_a_shared_cpu_that_the_kubelet_has_pinned_to_another_is_found():
    reading = with_cpuset(edited(recorded("crio"), "crio-shared\t=1", "crio-shared\t=6"), "mixed", "4-6")
    assert "AUDIT-01 default/keeper/app has CPUs 6-9, and default/mixed/app may run on CPU 6 too" in told(reading)


def test_without_the_shared_cpuset_nothing_fails_and_nothing_passes():
    reading = edited(recorded("crio"), r"crio-shared\t.*\n", "")
    assert told(reading) == [] and "/etc/crio has no shared_cpuset" in unread(reading)[0]


def test_a_partition_that_the_kernel_has_invalidated_is_found():
    reading = recorded("crio")
    scope = re.escape(reading.cgroup_of(container(reading, "du")))
    found = told(edited(reading, rf"({scope}\t[^\n]*?partition=isolated)", r"\1 invalid (Cpu list is empty)"))
    assert any(each.startswith("AUDIT-09 cpu-load-balancing.crio.io of default/du/app is not in") for each in found)


@pytest.mark.parametrize("quota", ["max", "200000"])
def test_before_1_33_only_the_annotation_promises_no_quota(quota):
    node = Node(version="v1.31.6")
    node.cgroup_file(node.du, "cpu.max", f"{quota} 100000")
    node.tree[node.cgroups["du"]]["cpu.max"] = f"{quota} 100000"
    annotate(node.du, {"cpu-quota.crio.io": "disable"})
    assert_healthy(node)  # It means nothing to containerd.
    on_crio(node.du)
    assert [each.offender for each in findings(node)] == ["cpu-quota.crio.io of default/du/app"] * (quota != "max")


def test_systemds_reset_of_the_oom_group_is_named():
    found = [each for each in findings(recorded("crio_as_it_comes")) if each.offender.startswith("memory.oom.group")]
    assert len(found) == 3 and all("OOMPolicy=kill" in each.remedy for each in found)


def test_with_crun_only_its_wrong_quota_is_found():
    found = findings(recorded("crio_crun"))
    assert [each.offender for each in found] == ["cpu.max of default/keeper/app", "cpu.max of default/mixed/app"]
    assert all(each.remedy.startswith("upgrade crun") for each in found)
    assert pins(recorded("crio_crun"))["both"] == ("10-11", "1")


def test_a_bundle_without_the_pods_annotations_cannot_tell(tmp_path):
    node = Node()
    old = node.cgroups["du"]
    new = node.cgroups["du"] = old.replace("cri-containerd-", "crio-")
    node.threads = [[new if each == old else each for each in thread] for thread in node.threads]
    node.tree[new], node.files = node.tree.pop(old), node.files | constructed_v2(new)
    give(node, node.du, "1-3")
    found, _, unread = diagnose(replace(stored(sosreport(tmp_path / "sos.zip", node)), isolated=False))
    assert not found and "a full account of which CPUs are pinned" in " ".join(unread)


def test_the_last_file_that_sets_the_shared_cpuset_counts(tmp_path):
    files = {
        "etc/crio/crio.conf": '[crio.runtime]\n# shared_cpuset = "9"\nshared_cpuset = ""\n',
        "etc/crio/crio.conf.d/99-b.conf": 'crio.runtime.shared_cpuset = "2-3"\n',
        "etc/crio/crio.conf.d/10-a.conf": "[crio.runtime]\n  shared_cpuset='1'\n",
    }
    assert probed(PINNERS, tmp_path, files)["crio-shared"].split() == ["=", "=1", "=2-3"]


def test_the_remedy_for_the_oom_group_causes_no_finding_in_a_sandbox():
    node = Node()
    (sandbox,) = (each for each in node.threads if each[0] == "pause")
    files = node.tree.pop(sandbox[2])
    sandbox[2] = sandbox[2].replace("cri-containerd-", "crio-")
    node.tree[sandbox[2]] = files | {"memory.oom.group": 1}
    assert_healthy(node)
