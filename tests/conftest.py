"""Property tests try the same examples on every run, and none fails because the machine is slow."""

import gc

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """What is loaded by now stays, so the garbage collector need not go through it again and again."""
    gc.freeze()
