"""behave looks for hooks only here. They are in the environment.py one folder up."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from environment import *  # noqa: F403
