"""The scenarios that are about memory, devices, events, other processors or Volcano notice their faults too."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from lab import catalog
from lab.build import archives
from tests.faults import exam_runs
from tests.faults.exam_labs import LABS
from tests.onlab import tools


@dataclass(frozen=True)
class Expected:
    case: str
    outcome: str
    message: str = ""
    run: Callable = exam_runs.sabotaged_result


def expectations(lab):
    """By the test's id."""
    found = [
        *(Expected(entry.case, "failed", entry.message) for entry in lab.sabotage),
        *(Expected(case, "known-fault", message) for case, message in lab.known_faults.items()),
        *(Expected(case, "passed") for case in lab.passing),
    ]
    healthy = {f"{case} without damage": Expected(case, "passed", run=exam_runs.result) for case in lab.healthy}
    return {each.case: each for each in found} | healthy


@pytest.fixture(scope="module")
def lab(request):
    """It stays up for as long as the next test asks for the same."""
    folder = os.environ.get("LAB_IMAGES")
    if request.param.needs_images and not (folder and set(catalog.VOLCANO) <= set(archives.in_folder(Path(folder)))):
        pytest.skip("LAB_IMAGES has no images of Volcano")
    with tools.lab(*request.param.options):
        yield


@pytest.mark.parametrize(
    ("lab", "expected"),
    [pytest.param(lab, each, id=name) for lab in LABS for name, each in expectations(lab).items()],
    indirect=["lab"],
    scope="module",
)
def test_the_scenario_ends_as_it_should(tmp_path, lab, expected):
    result = expected.run(tmp_path, expected.case)
    assert result["outcome"] == expected.outcome, result["reason"]
    assert re.search(expected.message, result["reason"] or ""), result["reason"]
