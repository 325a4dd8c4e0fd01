"""`make faults` must keep up with the features."""

import re

from support.catalog import known_faults
from tests.faults.accounts import FAULTS
from tests.faults.cases import scenarios
from tests.faults.exam import CAUSES, CAUSES_WITHOUT_WHOLE_CORES, HEALTHY, RELEASES, SABOTAGE
from tests.faults.exam_labs import LABS
from tests.faults.saboteur import ENTRIES

SCENARIOS = scenarios()


def behaviour(case):
    return case.partition("/")[0]


def test_each_core_behaviour_and_each_about_the_node_turns_red_in_the_exam():
    about_the_node = ("CPU", "NUMA", "POD", "MEM", "DEV", "RES", "RSZ", "HOST")
    due = (case for case, each in SCENARIOS.items() if "core" in each.effective_tags or case.startswith(about_the_node))
    red = [entry.case for entry in ENTRIES] + [case for release in RELEASES for case in release.failing]
    red += [case for lab in LABS for case in lab.known_faults]
    assert set(map(behaviour, due)) - set(map(behaviour, red)) == set()


def test_each_scenario_of_the_audit_turns_red_in_the_exam():
    in_chaos = ("AUDIT-02", "AUDIT-03")
    audit = {
        case for case, each in SCENARIOS.items() if "audit" in each.effective_tags and not case.startswith(in_chaos)
    }
    assert audit == {entry.case for entry in CAUSES + CAUSES_WITHOUT_WHOLE_CORES + FAULTS if entry.case}


def test_each_sabotage_names_a_step_of_its_scenario():
    for entry in ENTRIES:
        assert any(re.search(entry.before, f"{step.keyword} {step.name}") for step in SCENARIOS[entry.case].all_steps)
    assert set(HEALTHY) <= set(SCENARIOS) - {entry.case for entry in SABOTAGE}


def test_each_known_fault_names_a_step_of_its_behaviour():
    for fault in known_faults():
        steps = (step for case, each in SCENARIOS.items() if behaviour(case) == fault.behaviour for step in each.steps)
        assert any(re.search(fault.step, step.name) for step in steps), fault
