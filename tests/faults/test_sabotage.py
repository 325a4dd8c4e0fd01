"""Each entry of the exam on the default lab, in a run of its own."""

import re

import pytest

from tests.faults.exam import HEALTHY, SABOTAGE
from tests.faults.exam_runs import sabotaged_result
from tests.onlab import tools
from tests.onlab.runs import only

ON_BOTH_NODES = ("VOL", "SCH", "NFD-30")


@pytest.fixture(scope="module", autouse=True)
def lab():
    with tools.lab():
        yield


def result_of(case, folder):
    return sabotaged_result(folder, case, "-Dnodes=all" if case.startswith(ON_BOTH_NODES) else only("worker-1"))


@pytest.mark.parametrize("entry", SABOTAGE, ids=lambda entry: entry.case)
def test_the_scenario_notices(tmp_path, entry):
    result = result_of(entry.case, tmp_path)
    assert result["outcome"] == "failed", result["reason"]
    assert re.search(entry.message, result["reason"]), result["reason"]
    assert result["evidence"]


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_neighbour_passes(tmp_path, case):
    result = result_of(case, tmp_path)
    assert result["outcome"] == "passed", result["reason"]
