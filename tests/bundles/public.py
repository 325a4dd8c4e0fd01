"""Public captures of real machines. docs/bundles.md says where each comes from, and where it goes in the folder."""

import os
from pathlib import Path

import pytest

VARIABLE = "NODESPEC_CAPTURES"


def capture(name):
    if not os.environ.get(VARIABLE):
        pytest.skip(f"{VARIABLE} names no folder of public captures")
    return Path(os.environ[VARIABLE], name)
