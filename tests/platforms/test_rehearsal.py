"""A clone has none of a node's plugins."""

import pytest

from nodespec.rehearsal.rehearsal import rehearsed
from support.checks.forecast import forecast_of
from support.checks.next_start import Proposal
from tests.platforms.judging import recorded


@pytest.mark.parametrize("name", ["topology_aware", "balloons", "dra"])
def test_a_node_whose_cpus_a_plugin_pins_is_not_rehearsed(name, monkeypatch):
    monkeypatch.delattr("nodespec.rehearsal.rehearsal._on_the_lab")
    node = recorded(name)
    found = rehearsed(node, forecast_of(node, Proposal()), Proposal(), None)
    assert found.verdict == "unknown" and found.reasons[0].endswith("which the clone would lack")
