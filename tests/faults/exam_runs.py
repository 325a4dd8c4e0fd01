"""A run of one case of the exam."""

import os

from tests.faults.cases import locations
from tests.faults.saboteur import SABOTEUR
from tests.onlab.runs import Command


def result(folder, case, *arguments):
    (place,) = locations([case])
    run = Command(folder, "behave", *arguments, place, env=os.environ | {"SABOTAGED_NODE": "worker-1"}).finish()
    assert run.report["problems"] == []
    return run.results[case]


def sabotaged_result(folder, case, *arguments):
    """With the damage of the case's entry, if it has one."""
    return result(folder, case, *SABOTEUR, *arguments)
