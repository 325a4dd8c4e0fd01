"""Whether the checkpoints and the pods survive a restart depends on the next flags and files."""

import pytest

from support.checks.checkpoints import CHECKPOINTS_FIT
from support.checks.kubelet_files import FILES_SAY_WHAT_RUNS
from support.checks.readmission import ADMITTED_AGAIN
from tests.audit.nodes import Node, causes, gaps


@pytest.mark.parametrize("check", [FILES_SAY_WHAT_RUNS, CHECKPOINTS_FIT, ADMITTED_AGAIN], ids=lambda check: check.then)
@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda node: node.flags.update(kubeconfig="/var/lib/rancher/rke2/agent/kubelet.kubeconfig"), "/etc/rancher"),
        (lambda node: setattr(node, "flags", None), "as under k3s"),
        (lambda node: setattr(node, "unit", None), "no systemd service of its own"),
        (lambda node: node.files.update({"unit-file": "9999999999 /etc/default/kubelet"}), "next flags may differ"),
    ],
)
def test_no_case_passes_if_those_are_not_known(check, change, why):
    node = Node()
    assert not gaps(check, node)
    change(node)
    assert causes(check, node) == [] and why in str(gaps(check, node))
