"""Where the lab keeps things."""

from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent


def cache_folder() -> Path:
    """Downloads and builds. Holds no keys, and may be deleted while the lab is down."""
    return platformdirs.user_cache_path("nodespec") / "lab"


def state_folder() -> Path:
    """Locks, and the folder of the running lab."""
    return platformdirs.user_state_path("nodespec") / "lab"
