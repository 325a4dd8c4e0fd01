"""The readings in recorded/next_start/ are of a lab node. tests/faults/test_forecast.py restarted it after each."""

import re
from pathlib import Path

import pytest

from support.checks.forecast import forecast_of
from support.checks.next_start import Proposal
from tests.audit.test_recorded import recorded
from tests.faults.next_starts import CASES, UPGRADES

RECORDED = Path(__file__).with_name("recorded") / "next_start"


def assert_as_expected(case, forecast):
    assert forecast.verdict == case.verdict, forecast
    assert len(forecast.reasons) == (case.verdict != "safe"), forecast
    assert re.search(case.reason, "\n".join(forecast.reasons or forecast.notes)), forecast


@pytest.mark.parametrize("case", CASES + UPGRADES, ids=lambda case: case.name)
def test_the_forecast_is_what_the_restart_did(case):
    assert_as_expected(case, forecast_of(recorded(f"next_start/{case.name}"), Proposal()))
