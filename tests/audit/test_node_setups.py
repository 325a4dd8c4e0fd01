"""The readings in recorded/node_setups/ are of lab nodes on CRI-O, from kubeadm, and with a supervised kubelet.

The tests in tests/shapes keep them with RECORD=1, and there a real restart or the remedy bears each out.
"""

import re
from pathlib import Path

import pytest

from support.checks.forecast import forecast_of
from support.checks.next_start import Proposal
from support.errors import NotRun
from support.subjects.audit.diagnosis import diagnose
from tests.audit.test_recorded import recorded

RECORDED = Path(__file__).with_name("recorded") / "node_setups"


def reading(name):
    return recorded(f"node_setups/{name}")


@pytest.mark.parametrize("name", ["crio", "kubeadm_containerd", "kubeadm_crio", "supervised"])
def test_a_healthy_node_has_a_pinned_container_and_no_finding(name):
    node = reading(name)
    assert len(node.victims) == 1
    assert diagnose(node)[0] == []


@pytest.mark.parametrize("name", ["crio", "supervised"])
def test_a_quota_is_found_in_the_runtimes_cgroup(name):
    (found,), _, _ = diagnose(reading(f"{name}_with_a_quota"))
    assert found.offender == "cpu.max of default/du/app"
    assert re.search(r'write "max 100000" to \S+/(crio|cri-containerd)-\w+\.scope/cpu\.max$', found.remedy)


def test_under_crio_with_runc_a_shared_container_has_lost_its_group_kill():
    (found,), _, _ = diagnose(reading("crio_with_runc"))
    assert found.offender == "memory.oom.group of default/web/app" and "OOMPolicy=kill" in found.remedy


@pytest.mark.parametrize(
    ("name", "verdict", "why"),
    [
        ("crio", "safe", "^$"),
        ("kubeadm_containerd", "safe", "^$"),
        ("kubeadm_crio", "safe", "^$"),
        ("kubeadm_containerd_without_its_certificate", "will-not-start", "kubelet-client-current.pem"),
        ("kubeadm_crio_without_its_certificate", "will-not-start", "kubelet-client-current.pem"),
        ("kubeadm_upgraded_over_an_edit", "will-not-start", "has the reserved CPU 0 pinned"),
        ("supervised", "unknown", "anew from /etc/rancher"),
        ("supervised_with_another_policy", "unknown", "anew from /etc/rancher"),
    ],
)
def test_the_forecast(name, verdict, why):
    found = forecast_of(reading(name), Proposal())
    assert found.verdict == verdict and re.search(why, " ".join(found.reasons)), found


def test_kubeadms_kubelet_may_be_changed_and_a_supervised_one_may_not():
    assert reading("kubeadm_crio").install.unit == "kubelet.service"
    reading("kubeadm_crio").install.require_changeable({"cpuManagerPolicy": "none"})
    with pytest.raises(NotRun, match="not a systemd service of its own"):
        reading("supervised").install.require_changeable({})
