"""A forecast for another release, on a node whose file kubeadm will write anew."""

import pytest
import yaml

from support.checks.forecast import forecast_of
from support.checks.kubeadm_upgrade import FLAGS
from support.checks.next_start import Proposal
from tests.audit.nodes import CONFIG, Node

NEXT = (1, 34, 9)


def told(in_the_cluster, version=NEXT, proposed=None, flags_file=FLAGS):
    node = Node(evictionHard={"memory.available": "100Mi"})
    node.files["unit-file"] = f"50 {flags_file}"
    reading = node.reading()
    own = yaml.safe_load(reading.kubelet_files.contents[CONFIG])
    text = None if in_the_cluster is None else yaml.safe_dump(own | in_the_cluster)
    found = forecast_of(reading, Proposal(proposed or {}, version, kubeadm_settings=text))
    return found.verdict, " ".join(found.reasons)


@pytest.mark.parametrize(
    ("in_the_cluster", "why"),
    [
        ({"reservedSystemCPUs": "2"}, "differs in reservedSystemCPUs"),
        ({"cpuManagerPolicy": None}, "differs in cpuManagerPolicy"),
        ({"maxPods": 5}, "differs in maxPods"),
        (None, "kube-system/kubelet-config, which cannot be read"),
    ],
)
def test_an_upgrade_that_may_change_the_settings_is_not_safe(in_the_cluster, why):
    verdict, reasons = told(in_the_cluster)
    assert verdict == "unknown" and why in reasons


def test_it_is_safe_if_the_two_agree_or_the_difference_is_proposed():
    of_kubeadm = {"syncFrequency": "0s", "crashLoopBackOff": {}, "containerRuntimeEndpoint": "unix:///other.sock"}
    assert told(of_kubeadm) == ("safe", "")
    assert told({"containerLogMaxFiles": 7}, proposed={"containerLogMaxFiles": 7}) == ("safe", "")


def test_it_does_not_concern_a_plain_restart_or_another_installer():
    assert told(None, version=None) == told(None, flags_file="/etc/default/kubelet") == ("safe", "")
