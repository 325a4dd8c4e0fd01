import os
import re

import pytest

from tests.faults.cases import locations
from tests.faults.exam import HEALTHY, SABOTAGE
from tests.faults.saboteur import SABOTEUR
from tests.onlab import tools
from tests.onlab.runs import Command, only

# Each round's runs go side by side: the node to damage, the nodes to give, and the behaviours.
ROUNDS = [
    [
        ("worker-1", only("worker-1"), r"CPU-(0[6-9]|1[013]|2[5-9])|NUMA"),
        ("worker-2", only("worker-2"), r"CPU-(0[1-5]|1[24]|2[0-4]|30)|NFD-(?!30)|NRT"),
    ],
    [("worker-1", "-Dnodes=all", r"VOL|SCH|NFD-30")],
]


@pytest.fixture(scope="module")
def results(request, tmp_path_factory):
    """Of the cases that pytest has selected."""
    chosen = {
        getattr(item, "callspec", None) and item.callspec.id
        for item in request.session.items
        if item.module is request.module
    }
    found = {}
    with tools.lab():
        for each_round in ROUNDS:
            runs = []
            for node, nodes, behaviours in each_round:
                if places := locations([case for case in chosen if re.match(behaviours, case or "")]):
                    env = os.environ | {"SABOTAGED_NODE": node}
                    runs.append(Command(tmp_path_factory.mktemp(node), "behave", *SABOTEUR, nodes, *places, env=env))
            for run in runs:
                found |= run.finish().results
                assert run.report["problems"] == []
    return found


@pytest.mark.parametrize("entry", SABOTAGE, ids=lambda entry: entry.case)
def test_the_scenario_notices(results, entry):
    result = results[entry.case]
    assert result["outcome"] == "failed", result["reason"]
    assert re.search(entry.message, result["reason"]), result["reason"]
    assert result["evidence"]


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_neighbour_passes(results, case):
    assert results[case]["outcome"] == "passed", results[case]["reason"]
