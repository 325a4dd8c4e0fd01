"""RKE2 and k3s write the kubelet's files anew at each start, so files that agree with the kubelet prove nothing."""

import pytest

from support.checks.kubelet_files import FILES_SAY_WHAT_RUNS
from tests.audit.audits import QUICK, audit
from tests.audit.nodes import CONFIG, Node, causes, gaps
from tests.standin.builders import run_on
from tests.standin.live_nodes import read_from, server_of

GENERATED = "/var/lib/rancher/rke2/agent/etc/kubelet.conf.d"


def rke2():
    node = Node(**QUICK)
    node.config_files = {f"{GENERATED}/00-rke2-defaults.conf": node.config_files[CONFIG]}
    node.flags, node.unit = {"config-dir": GENERATED}, None
    return node


def k3s():
    node = Node(**QUICK)
    node.flags = None
    return node


@pytest.mark.parametrize(("make", "why"), [(rke2, "anew from /etc/rancher"), (k3s, "as under k3s")])
def test_the_audit_of_the_kubelets_files_neither_passes_nor_fails(monkeypatch, make, why):
    node = make()
    assert causes(FILES_SAY_WHAT_RUNS, node) == [] and why in str(gaps(FILES_SAY_WHAT_RUNS, node))
    read_from({"worker-1": node}, monkeypatch.setattr)
    result = audit(run_on(server_of({"worker-1": node}), timeout_scale=1))["AUDIT-06/1"]
    assert result.outcome == "not-run" and why in result.reason
