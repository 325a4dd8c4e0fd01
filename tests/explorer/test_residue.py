"""A trial starts on a kubelet that hands out the CPUs that a new one would."""

import pytest

from nodespec.explorer.residue import clear_residue
from support.cpu.cpulist import parse_list
from support.kubelet.settings import STRICT_RESERVATION
from support.node.kubelet import NodeKubelet
from tests.explorer import toy
from tests.standin.builders import run_on


@pytest.mark.parametrize(
    ("options", "pool", "was_restarted", "restarts"),
    [
        ({}, "0-11", True, 0),
        ({}, "0-10", True, 1),
        ({}, "0-10", False, 0),
        ({STRICT_RESERVATION: "true"}, "1-11", True, 0),
        ({STRICT_RESERVATION: "true"}, "0-11", True, 1),
    ],
    ids=[
        "clean",
        "a lost CPU",
        "a kubelet that the run has left alone",
        "clean and strict",
        "a reserved CPU in a strict pool",
    ],
)
def test_the_kubelet_is_restarted_only_for_a_wrong_pool(monkeypatch, options, pool, was_restarted, restarts):
    monkeypatch.setitem(toy.QUICK_KUBELET, "cpuManagerPolicyOptions", options)
    monkeypatch.setattr(toy.Toy, "_pool", lambda _: parse_list(pool))
    configured = []
    monkeypatch.setattr(NodeKubelet, "configure", lambda _, changes: configured.append(changes))
    (target,) = run_on(toy.Toy(monkeypatch).server).targets
    target.kubelet.changes = {"topologyManagerPolicy": "best-effort"}
    target.kubelet.restarts = int(was_restarted)
    clear_residue(target)
    assert configured == [{"topologyManagerPolicy": "best-effort"}] * restarts
