"""Each entry of the exam on the default lab's hardware, in a run of its own."""

import re

import pytest

from tests.faults.exam import HEALTHY, ONE_NODE, SABOTAGE
from tests.faults.exam_runs import sabotaged_result
from tests.onlab import tools

ON_TWO_NODES = [entry for entry in SABOTAGE if entry.case.startswith(("VOL", "SCH", "NFD-30"))]
ON_ONE_NODE = [entry for entry in SABOTAGE if entry not in ON_TWO_NODES]


@pytest.fixture(scope="class")
def one_node():
    with tools.lab(*ONE_NODE):
        yield


@pytest.fixture(scope="class")
def two_nodes():
    with tools.lab():
        yield


def assert_noticed(folder, entry):
    result = sabotaged_result(folder, entry.case)
    assert result["outcome"] == "failed", result["reason"]
    assert re.search(entry.message, result["reason"]), result["reason"]
    assert result["evidence"]


@pytest.mark.usefixtures("one_node")
class TestOnOneNode:
    @pytest.mark.parametrize("entry", ON_ONE_NODE, ids=lambda entry: entry.case)
    def test_the_scenario_notices(self, tmp_path, entry):
        assert_noticed(tmp_path, entry)

    @pytest.mark.parametrize("case", HEALTHY)
    def test_a_healthy_neighbour_passes(self, tmp_path, case):
        result = sabotaged_result(tmp_path, case)
        assert result["outcome"] == "passed", result["reason"]


@pytest.mark.usefixtures("two_nodes")
class TestOnTwoNodes:
    @pytest.mark.parametrize("entry", ON_TWO_NODES, ids=lambda entry: entry.case)
    def test_the_scenario_notices(self, tmp_path, entry):
        assert_noticed(tmp_path, entry)
