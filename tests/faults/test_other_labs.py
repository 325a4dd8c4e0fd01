"""The scenarios that need devices, other processors or Volcano notice their faults too."""

import os
import re
from pathlib import Path

import pytest

from lab import catalog
from lab.build import archives
from tests.faults.cases import locations
from tests.faults.exam_labs import LABS
from tests.faults.saboteur import SABOTEUR
from tests.onlab import tools
from tests.onlab.runs import Command

CASES = {case: lab for lab in LABS for case in lab.cases}


@pytest.fixture(scope="module")
def result_of(request, tmp_path_factory):
    """Runs a lab's selected cases when the first of them is asked for."""
    chosen = {item.callspec.id for item in request.session.items if item.module is request.module}
    found = {}

    def result(case):
        lab = CASES[case]
        folder = os.environ.get("LAB_IMAGES")
        if lab.needs_images and not (folder and set(catalog.VOLCANO) <= set(archives.in_folder(Path(folder)))):
            pytest.skip("LAB_IMAGES has no images of Volcano")
        if lab.name not in found:
            found[lab.name] = None
            with tools.lab(*lab.options):
                places, env = locations(chosen & set(lab.cases)), os.environ | {"SABOTAGED_NODE": "worker-1"}
                found[lab.name] = Command(
                    tmp_path_factory.mktemp("run"), "behave", *SABOTEUR, *places, env=env
                ).finish()
        assert found[lab.name].report["problems"] == []
        return found[lab.name].results[case]

    return result


@pytest.mark.parametrize("case", CASES)
def test_the_scenario_ends_as_it_should(result_of, case):
    lab, result = CASES[case], result_of(case)
    failures = {entry.case: ("failed", entry.message) for entry in lab.sabotage}
    faults = {each: ("known-fault", message) for each, message in lab.known_faults.items()}
    outcome, message = (failures | faults).get(case, ("passed", ""))
    assert result["outcome"] == outcome, result["reason"]
    assert re.search(message, result["reason"] or ""), result["reason"]


@pytest.mark.parametrize("lab", [lab for lab in LABS if lab.healthy], ids=lambda lab: lab.name)
def test_without_damage_the_scenarios_pass(tmp_path, lab):
    with tools.lab(*lab.options):
        run = Command(tmp_path, "behave", *locations(lab.healthy)).finish()
    assert run.outcomes == dict.fromkeys(lab.healthy, "passed"), run.output
